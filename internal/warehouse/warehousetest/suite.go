// Package warehousetest is the contract that every warehouse backend must meet.
package warehousetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// Backend is an empty warehouse that can be opened any number of times, one after another.
type Backend func(now func() time.Time) (w warehouse.Warehouse, close func() error)

// Run checks a backend.
func Run(t *testing.T, newBackend func(*testing.T) Backend) {
	for name, test := range map[string]func(*fixture){
		"an append is stored whole or not at all":              testAppendIsAtomic,
		"an append with an id happens once":                    testAppendOnce,
		"counters rise although the clock steps back":          testCountersRise,
		"rows become visible in counter order":                 testVisibleInOrder,
		"a reader waits only for its own table's writes":       testPinWaits,
		"tombstones copy the previous version":                 testTombstones,
		"a table gains columns and nested fields":              testEnsureWidens,
		"a commit clears or replaces rows":                     testCommitRetires,
		"a commit can be for some tenants":                     testCommitForSomeTenants,
		"verbatim tombstones copy nothing":                     testVerbatim,
		"a commit lands whole and once":                        testCommit,
		"a description marks bare NULLs":                       testDescribesNulls,
		"a description has the stored functions in use":        testDescribesFunctions,
		"a description has the working tables in use":          testDescribesWorkingTables,
		"a query's functions stand in for stored ones":         testOverlay,
		"a prelude's function wins over the query's":           testOverlayYields,
		"a query can fix the present":                          testNow,
		"a sandbox answers as a real run, and leaves nothing":  testSandbox,
		"a sandbox keeps the script's limits, and no receipt":  testSandboxRules,
		"a sandbox holds up no live work":                      testSandboxHoldsNoLock,
		"a sandbox reads its copies":                           testSandboxCopies,
		"origins follow values through a query":                testQueryOrigins,
		"origins follow values through scripts":                testScriptOrigins,
		"every kind of value is stored exactly":                testExactValues,
		"a large append lands whole":                           testLargeAppend,
		"a commit fits a table that has gained nested fields":  testCommitFitsWiderTable,
		"the last change is known for any instant":             testLastChange,
		"consolidation keeps what is latest at its horizon":    testConsolidate,
		"consolidation ranks versions, and spares the retired": testConsolidateModel,
		"scratch tables are listed and dropped":                testScratch,
		"a fill stores exact values, and may grow wider":       testFill,
		"a fill replaces a table whole or not at all":          testFillIsAtomic,
		"a kept table lasts under its own names":               testKeep,
		"only a scratch table is kept":                         testKeepRefusals,
		"a commit switches tables that have no ids together":   testCommitOfMarts,
		"a commit of no table has a receipt":                   testCommitOfNothing,
		"a description names columns and tables":               testDescribe,
		"a build replaces a table whole or not at all":         testBuild,
		"a struct is read as it was declared":                  testDeclaredStruct,
		"pages keep the order, and are bounded in bytes":       testPages,
		"a token gives the same rows, to its tenant alone":     testTokens,
		"a viewer writes only temporary objects":               testViewer,
		"SQL reaches only its tenant's objects":                testSQLIsolation,
		"a variable is told from a column, and stays a value":  testVariables,
		"a transaction's statements fail where they stand":     testTransactions,
		"scripts share working tables safely":                  testSharedWorkingTables,
		"a repeated execution skips the writes that landed":    testOnce,
		"a mended script resumes, unless it reads its writes":  testMendedScript,
		"bulk: a package is stored whole or not at all":        inBulk(testAppendIsAtomic),
		"bulk: a package with an id happens once":              inBulk(testAppendOnce),
		"bulk: a retry may have other records":                 inBulk(testBulkRetryDiffers),
		"bulk: counters rise although the clock steps back":    inBulk(testCountersRise),
		"bulk: tombstones copy the previous version":           inBulk(testTombstones),
		"bulk: a table gains columns and nested fields":        inBulk(testEnsureWidens),
		"bulk: every kind of value is stored exactly":          inBulk(testExactValues),
		"bulk: NaN and the infinities are stored":              inBulk(testUnusualFloats),
		"bulk: a package takes its place among requests":       testBulkAmongRequests,
		"a size counts the tenant's own tables":                testSize,
		"tenants are apart":                                    testTenantsAreApart,
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{T: t, backend: newBackend(t), tenant: "one"}
			f.open()
			defer func() { require.NoError(t, f.close()) }()
			test(f)
		})
	}
}
