package warehouse

import (
	"fmt"
	"time"
)

// ScratchPrefix begins the name of every table that Build and Fill make.
const ScratchPrefix = "scratch_"

const leasedName = ScratchPrefix + "until%d_%s"

// LeasedScratch names a scratch table that no task owns, and that is needed until a time at the latest.
func LeasedScratch(id string, until time.Time) string {
	return fmt.Sprintf(leasedName, until.Unix(), id)
}

// ScratchLease gives the time in a LeasedScratch's name.
func ScratchLease(table string) (until time.Time, leased bool) {
	var seconds int64
	_, err := fmt.Sscanf(table, leasedName, &seconds, new(string))
	return time.Unix(seconds, 0), err == nil
}
