package source

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/disk"
	"github.com/eclusa-data/eclusa/internal/medallion"
)

func TestALongRowIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, s served) {
		// MariaDB makes no value of over 16 MiB.
		s.exec(fmt.Sprintf("CREATE VIEW huge AS SELECT %[1]s a, %[1]s b, %[1]s c, %[1]s d, %[1]s e", "repeat('x', 14000000)"))
		assert.Contains(t, s.fails(whole("huge")), "larger than 64 MiB")
	})
}

func TestAPageIsSplitNoFurtherThanTheMostRows(t *testing.T) {
	got, err := parsePage(reply{status: http.StatusOK, body: []byte("[{}" + strings.Repeat(",{}", 1000) + "]")}, "", 10)
	require.NoError(t, err)
	assert.Len(t, got.records, 11)
}

func TestEndlessEmptyPagesAreRefused(t *testing.T) {
	f := newFixture(t)
	f.serve(func(_ http.ResponseWriter, r *http.Request) string {
		return fmt.Sprintf(`{"data": [], "meta": {"after": "x%s"}}`, r.URL.Query().Get("cursor"))
	})
	assert.Contains(t, f.fails(paged("data", byCursor)), "1000 pages in a row were empty")
}

func TestAnAPIsRecordsHaveALimitInAll(t *testing.T) {
	nearlyFull := &landing{chunkRows: 10, bytes: maxLandedBytes - 2}
	require.NoError(t, nearlyFull.add(t.Context(), []byte("{}")))
	assert.ErrorContains(t, nearlyFull.add(t.Context(), []byte("{}")), "larger than 20 GiB")
}

// A task would wait for room on our own disk, for ever.
func TestASourcesFullDiskIsNotOurs(t *testing.T) {
	const full = "could not write to file: No space left on device"
	blamesTheSource := func(f *fixture, table medallion.Table) {
		_, err := f.try(table, "")
		assert.ErrorContains(f, err, full)
		assert.ErrorContains(f, err, "source erp")
		assert.False(f, disk.IsFull(err))
	}
	onBoth(t, func(t *testing.T, s served) {
		s.exec(s.either(
			`CREATE FUNCTION fail() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full USING MESSAGE = '`+full+`'; END $$`,
			`CREATE FUNCTION fail() RETURNS int NO SQL BEGIN SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1021, MESSAGE_TEXT = '`+full+`'; RETURN 1; END`))
		s.exec("CREATE VIEW orders AS SELECT fail() id")
		blamesTheSource(s.fixture, whole("orders"))
	})
	f := newFixture(t)
	f.servePages(pages{"": `{"` + full + `": true}`})
	blamesTheSource(f, paged("", once))
}
