package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eclusa-data/eclusa/test/harness"
)

func TestIngestTakesASpreadsheetsCSV(t *testing.T) {
	server, api := serveExample(t)
	file := filepath.Join(harness.Folder(t, map[string]string{"Pedidos.CSV": "\ufeffPEDIDO_ID;Quantidade\r\nP009;007\r\n"}), "Pedidos.CSV")
	assert.Contains(t, server.Run("ingest", "--once", orders, file), "Stored 1 row")
	assert.Contains(t, server.Run("ingest", "--once", orders, file), "Skipped")
	assert.Equal(t, `[["007"]]`, api.Rows("SELECT quantidade FROM stg_crm_demo_pedidos WHERE pedido_id = 'P009'"))
}
