package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eclusa-data/eclusa/test/harness"
)

func TestUnifiedApp(t *testing.T) {
	server := harness.NewInstall(t).Serve()
	shown := server.Run("run", filepath.Join(harness.Root(), "examples", "unified-app"))
	assert.Regexp(t, `(?s)Customer farmacia\n.*P002 +C-102 +89.9\n+Customer livraria\n.*P001 +C-201 +64\n+Customer padaria\n.*P003 +C-302 +36\n$`, shown)

	const totals = "SELECT pedido_id, valor_total FROM deduplicated_pedidos ORDER BY 1"
	pharmacy, bakery := server.API(server.Key("member", "--tenant", "farmacia")), server.API(server.Key("member", "--tenant", "padaria"))
	assert.Equal(t, `[["P001","25"],["P002","89.9"]]`, pharmacy.Rows(totals))
	assert.Equal(t, `[["P001","7.5"],["P003","36"]]`, bakery.Rows(totals))
	viewer := server.API(server.Key("viewer", "--tenant", "livraria"))
	assert.Equal(t, `[["P001","64"]]`, viewer.Rows(totals))
	assert.NotContains(t, viewer.Rows("SELECT comprador FROM deduplicated_pedidos"), "C-201")

	pharmacy.Intake("erp.pedidos", `{"pedido_id": "P001", "mdmDeleted": true}`)
	bakery.Intake("erp.pedidos", `{"pedido_id": "P001", "mdmDeleted": true}`)
	server.Run("pipeline", "run", "pedidos", "--customers", "padaria")
	until(t, "the bakery has the deletion", func() bool { return bakery.Rows(totals) == `[["P003","36"]]` })
	assert.Equal(t, `[["P001","25"],["P002","89.9"]]`, pharmacy.Rows(totals))

	server.Run("app", "uninstall", "vendas", "--tenant", "farmacia", "--from", "dev")
	assert.NotContains(t, server.Run("app", "installations")+server.Run("app", "sync"), "farmacia")
}
