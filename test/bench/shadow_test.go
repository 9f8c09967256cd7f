package bench

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/test/harness"
)

// The floor builds the scripts' outputs as tables in a copy of the same file, and joins them into a third.
func BenchmarkShadow(b *testing.B) {
	install := loaded(b)
	draftSurcharge(b, install)
	key := install.Key("member")
	// One version of each order leaves the scripts the least to do, and so weighs the comparison most.
	install.Run("consolidate", "erp.orders")

	// One server for all rounds, as the floor has one process.
	server := copyOf(b, install).Serve()
	f := figure{work: "Shadow run", target: 1.5}
	for range 7 {
		f.add(timed(func() { standard.shadow(b, server.API(key)) }), bareShadow(b, install))
	}
	f.held(server.Stop())
	f.report(b)
}

func bareShadow(b *testing.B, install *harness.Install) time.Duration {
	return bareOn(b, install, func(db *sql.DB, table string) {
		for side, extra := range map[string]string{"published": "0", "draft": surcharge} {
			_, err := db.Exec(fmt.Sprintf(`CREATE TABLE %s AS
				SELECT id, customer, status, day::DATE AS day, quantity::BIGINT AS quantity, price::BIGINT AS price,
					quantity::BIGINT * price::BIGINT + %s AS total, mdmDeleted, mdmId, mdmTenantId, mdmCounterForEntity,
					[mdmId] AS records, [split_part(mdmEntityType, '#', 1)] AS sources, '%[4]s' AS task, '%[4]s' AS operation
				FROM %[3]s QUALIFY row_number() OVER (PARTITION BY mdmTenantId, mdmId ORDER BY mdmCounterForEntity DESC) = 1`,
				side, extra, table, strings.Repeat("0", 32)))
			require.NoError(b, err)
		}
		var differs []string
		for _, column := range strings.Fields("id customer status day quantity price total mdmDeleted") {
			differs = append(differs, fmt.Sprintf("b.%s IS DISTINCT FROM a.%[1]s", column))
		}
		var changed int
		require.NoError(b, db.QueryRow(`CREATE TABLE differences AS
			SELECT mdmTenantId, mdmId, b.id, b.customer, b.status, b.day, b.quantity, b.price, b.total, a.id, a.customer, a.status, a.day, a.quantity, a.price, a.total
			FROM published AS b FULL JOIN draft AS a USING (mdmTenantId, mdmId) WHERE `+strings.Join(differs, " OR ")).Scan(&changed))
		require.EqualValues(b, standard/100, changed)
	})
}
