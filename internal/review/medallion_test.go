package review

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/plan"
)

// example is the example's definition, with each of some texts replaced by the one after it.
func example(t *testing.T, edits ...string) Side {
	t.Helper()
	content, err := os.ReadFile("../../examples/medallion/vendas.yaml")
	require.NoError(t, err)
	text := string(content)
	for i := 0; i < len(edits); i += 2 {
		require.Contains(t, text, edits[i])
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	spec, err := medallion.Parse("vendas.yaml", []byte(text))
	require.NoError(t, err)
	return Side{Definition: plan.OfMedallion(spec)}
}

// sentences marks the destructive ones with "!".
func sentences(changes Changes) []string {
	return namesOf(changes, func(c Change) string { return map[bool]string{true: "!"}[c.Destructive] + c.Description })
}

func TestAppendAndAPersonalMarkAreTwoChangesOneDestructive(t *testing.T) {
	for _, mode := range []string{"mode: append", "mode: append\n    watermark: data_pedido", "mode: append\n    watermark: data_pedido\n    lookbackDays: 3"} {
		for _, mark := range [][]string{{"email: STRING", "email: {personal: true}"}, {"    key:", "    personal: [email]\n    key:"}} {
			changes := Compare(example(t), example(t, "mode: full", mode, mark[0], mark[1]), nil)
			require.Len(t, changes, 2, sentences(changes))
			assert.Contains(t, sentences(changes)[0], "!Table vendas changes from full to append")
			assert.Equal(t, "Table vendas marks column email as personal data, which masks it and what is computed from it.", sentences(changes)[1])
		}
	}
}

const (
	file = "{file: vendas.csv}"
	api  = "{connection: loja, path: /pedidos, query: {api_key: k1k1k1k1}, paging: page}"
)

func TestEachEditIsOneSentence(t *testing.T) {
	const (
		replace = "      - replace: {column: categoria, find: \"\", with: Sem categoria}\n"
		added   = replace + "      - text: {column: produto, operations: upper, into: nome}\n"
	)
	for _, c := range []struct {
		base      []string
		old, now  string
		want      string
		wantsDiff bool
	}{
		{nil, file, "{file: vendas.xlsx, sheet: Vendas}", "!Table vendas changes its source from vendas.csv to vendas.xlsx (Vendas).", false},
		{nil, file, "{file: [vendas.csv, 2025.csv]}", "Table vendas now also reads 2025.csv.", false},
		{nil, file, "{staging: crm.pedidos}", "!Table vendas changes its source from vendas.csv to staging table crm.pedidos.", false},
		{[]string{file, api}, "k1k1k1k1", "k2k2k2k2", "!Table vendas changes the query that it sends to its source, /pedidos of connection loja.", false},
		{[]string{file, api}, "paging: page", "paging: page, maxRows: 10", "Table vendas has maxRows changed from 200000 to 10.", false},
		{[]string{"mode: full", "mode: append"}, "append", "full", "!Table vendas changes from append to full: the next run replaces all the rows that it has gathered.", false},
		{[]string{"mode: full", "mode: append"}, "append", "append\n    watermark: data_pedido", `Table vendas has its watermark changed from nothing to "data_pedido".`, true},
		{nil, "key: [pedido_id]", "key: [pedido_id, produto]", "!Table vendas changes its key from pedido_id to pedido_id and produto.", true},
		{nil, "mode: full", "order: preco desc", "Table vendas has the order of a key's rows changed from nothing to preco desc.", true},
		{nil, "      produto: STRING\n", "", "!Table vendas no longer has column produto in Silver.", true},
		{nil, "produto: STRING", "produto: LONG", "!Table vendas changes the type of column produto from STRING to LONG.", true},
		{nil, "produto: STRING", "produto: STRING\n      uf: STRING", "Table vendas now has column uf, as STRING.", true},
		{nil, "min: 0", "min: 0.01", "Table vendas has `min` of column preco changed from \"0\" to \"0.01\".", true},
		{nil, "mode: full", "rules: {barato: preco < 5000}", "Table vendas now has rule barato: preco < 5000.", true},
		{[]string{"mode: full", "personal: email"}, "personal: email", "", "!Table vendas no longer marks column email as personal data, so viewers will see it.", false},
		{nil, "with: Sem categoria", "with: Outros", "Table vendas changes step 2, which replaces values of categoria.", true},
		{nil, replace, "", "Table vendas no longer has the step that replaces values of categoria.", true},
		{nil, replace, added, "Table vendas now has step 3, which edits the text of produto.", true},
		{[]string{replace, added}, added, replace, "!Table vendas no longer has the step that edits the text of produto; it loses column nome.", true},
		{nil, "minRows: 1", "minRows: 0", "Table vendas has its check minRows changed from 1 to 0.", false},
		{nil, "[categoria], measures: {receita: sum(receita), pedidos: count()}", "[categoria], measures: {receita: sum(receita)}",
			"!Mart receita_por_categoria changes step 1, which groups by categoria; it loses column pedidos.", true},
		{nil, "gold:\n", "gold:\n  tudo: {from: vendas}\n", "Mart tudo is now built, from vendas.", false},
		{[]string{"gold:\n", "gold:\n  tudo: {from: vendas}\n"}, "  tudo: {from: vendas}\n", "", "!Mart tudo is removed, so gold_tudo can no longer be queried.", false},
		{[]string{"tables:\n", "tables:\n  metas: {source: m.csv}\n"}, "  metas: {source: m.csv}\n", "", "!Table metas is removed, with its Bronze, Silver and rejected rows.", false},
		{nil, "value: sum(pedidos)", "value: max(pedidos)", `Pipeline vendas shows KPI "Pedidos" as max(pedidos) of receita_mensal in place of sum(pedidos) of receita_mensal.`, false},
		{nil, "0 0 6", "0 0 7", "Pipeline vendas has its definition's schedule changed from 0 0 6 * * ? (America/Sao_Paulo) to 0 0 7 * * ? (America/Sao_Paulo).", false},
	} {
		t.Run(c.want, func(t *testing.T) {
			changes := Compare(example(t, c.base...), example(t, append(c.base, c.old, c.now)...), nil)
			require.Equal(t, []string{c.want}, sentences(changes))
			assert.Equal(t, c.wantsDiff, changes[0].Diff != "", changes[0].Diff)
		})
	}
}

func TestAMartThatLosesAColumnUpstreamIsTold(t *testing.T) {
	base := []string{"gold:\n", "gold:\n  tudo: {from: vendas}\n"}
	changes := Compare(example(t, base...), example(t, append(base, "      produto: STRING\n", "")...), nil)
	assert.Equal(t, []string{"!Table vendas no longer has column produto in Silver.", "!Mart tudo loses column produto."}, sentences(changes))
}

func TestANewPipelineDestroysNothingAndAnUnchangedOneChangesNothing(t *testing.T) {
	assert.Equal(t, []string{
		"Table vendas is now loaded, from vendas.csv, in full mode.", "Mart receita_mensal is now built, from vendas.", "Mart receita_por_categoria is now built, from vendas.",
	}, sentences(Compare(Side{}, example(t), nil)))
	assert.Empty(t, Compare(example(t), example(t, "key: [pedido_id]", "KEY: Pedido ID"), nil))
}

func TestAChangeOfKindIsDestructive(t *testing.T) {
	script := Side{Definition: plan.Definition{Entry: manifest.Pipeline{Name: "vendas", OutputModel: "pedidos"}}}
	for _, changes := range []Changes{Compare(script, example(t), nil), Compare(example(t), script, nil)} {
		require.Len(t, changes, 1)
		assert.Contains(t, sentences(changes)[0], "!Pipeline vendas changes its kind")
	}
}

func TestAReviewGivesTheCapsAndNoQueryOfAnAPI(t *testing.T) {
	side := example(t, file, api, "mode: full", "mode: append\n    watermark: data_pedido")
	assert.Equal(t, []string{
		"Its author estimates 0.1 GB a month.", "A run takes at most 200,000 rows of vendas, 5,000 a chunk.", "An append to vendas reads 1 day before its watermark again.",
	}, side.Limits())
	assert.Equal(t, Table{
		Name: "bronze_vendas", Sources: []string{"/pedidos of connection loja"}, WriteMode: Append, Origin: Origin{Kind: FromConnection, Name: "loja", Part: "/pedidos"},
	}, side.Tables()[0])
	assert.NotContains(t, fmt.Sprint(Compare(example(t), side, nil)), "k1k1")
}
