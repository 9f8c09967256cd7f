package bench

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

const bareConsolidation = `DELETE FROM %s AS t USING (
		SELECT mdmTenantId, mdmId, max(mdmCounterForEntity) AS latest FROM %[1]s GROUP BY 1, 2
	) AS l WHERE t.mdmTenantId = l.mdmTenantId AND t.mdmId = l.mdmId AND t.mdmCounterForEntity < l.latest`

// The floor deletes the same rows from a copy of the same file, and checkpoints as consolidation does.
func BenchmarkConsolidation(b *testing.B) {
	install := loaded(b)
	key := install.Key("tenant-admin")
	f := figure{work: "Consolidation", target: 1.5}
	for range 5 {
		server := copyOf(b, install).Serve()
		api := server.API(key)
		countStaged(b, api, standard.rows())
		took := timed(func() { consolidate(api) })
		countStaged(b, api, int(standard))
		f.held(server.Stop())
		f.add(took, bareOn(b, install, func(db *sql.DB, staging string) {
			var deleted int
			require.NoError(b, db.QueryRow(fmt.Sprintf(bareConsolidation, staging)).Scan(&deleted))
			require.Equal(b, standard.rows()-int(standard), deleted)
			_, err := db.Exec("CHECKPOINT")
			require.NoError(b, err)
		}))
	}
	f.report(b)
}
