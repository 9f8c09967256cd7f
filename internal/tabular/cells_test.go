package tabular

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// spell writes the columns and then each row: #1 is a number, ~ is null, and + starts the extra cells.
func spell(t testing.TB, name, content string, options CellOptions) (string, error) {
	rows, err := OpenCells(t.Context(), name, strings.NewReader(content), options)
	if err != nil {
		return "", err
	}
	defer func() { require.NoError(t, rows.Close()) }()
	var lines []string
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(slices.Insert(lines, 0, strings.Join(rows.Columns(), "|")), " / "), nil
		} else if err != nil {
			return "", err
		}
		require.Len(t, row.Cells, len(rows.Columns()))
		var cells []string
		for _, cell := range row.Cells {
			cells = append(cells, map[CellKind]string{NumberCell: "#", NullCell: "~"}[cell.Kind]+cell.Text)
		}
		line := strings.Join(cells, "|")
		if row.Extra != nil {
			line += " +" + strings.Join(row.Extra, "|")
		}
		lines = append(lines, line)
	}
}

func gzipped(t testing.TB, content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(content))
	require.NoError(t, errors.Join(err, w.Close()))
	return packed.String()
}

func TestCellsOfCSV(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"short and long rows":     {"a,b\n1\n1,2,3,\n1,2,,\n", "a|b / 1| / 1|2 +3| / 1|2"},
		"a name twice":            {"a,A,a\n1,2,3\n", "a|A|a / 1|2|3"},
		"an index with no name":   {",a\n0,x\n", "column_1|a / 0|x"},
		"empty columns":           {",a,,b,\n,1,,2,\n", "a|b / 1|2"},
		"a late unnamed value":    {"a,b,\n1,2,\n1,2,note\n1,2\n", "a|b|column_3 / 1|2 / 1|2|note / 1|2|"},
		"a row that slipped":      {"a,b,\n1,2,\n1,x,y,\n", "a|b / 1|2 / 1|x +y|"},
		"no rows":                 {"a;b\n", "a|b"},
		"one column":              {"c0\nv0\na;b\n", "c0 / v0 / a;b"},
		"spaces before quotes":    {`"a", "b"` + "\n" + `1, "x, y"` + "\n2, z\n", "a|b / 1|x, y / 2| z"},
		"years as names":          {"item,2025,2026,note\nx,1,2,y\n", "item|2025|2026|note / x|1|2|y"},
		"months as names":         {"item,01/2026,02/2026\nx,1,2\n", "item|01/2026|02/2026 / x|1|2"},
		"settings above":          {"Sales\nPeriod;2026\nid;item;n;price\n1;x;2;3\n", "id|item|n|price / 1|x|2|3"},
		"headings over groups":    {"Order;;Amounts;\nid;item;n;price\n1;x;2;3\n", "id|item|n|price / 1|x|2|3"},
		"decimal commas, ragged":  {"id;price;item\n1;1,5;x\n2;2,5\n3;3,5;z\n", "id|price|item / 1|1,5|x / 2|2,5| / 3|3,5|z"},
		"a comma in a name":       {"id;price, net;item\n1;1,5;x\n2;2,5\n3;3,5;z\n", "id|price, net|item / 1|1,5|x / 2|2,5| / 3|3,5|z"},
		"joined files":            {"a,b\n1,2\n\ufeffA,b\n3,4\n", "a|b / 1|2 / \ufeffA|b +" + HeaderMark + " / 3|4"},
		"a total":                 {"a;b;c\nx;y;1\nTotal geral:;;R$ 1,00\n", "a|b|c / x|y|1 / Total geral:||R$ 1,00 +" + TotalsMark},
		"a full total and a note": {"a,b\nx,1\nTOTAL,1\nSource: ERP\n", "a|b / x|1 / TOTAL|1 +" + TotalsMark + " / Source: ERP|"},
		"a group's total":         {"a,b,c,d\nx,y,z,1\nTotal x,,,1\nw,y,z,2\n", "a|b|c|d / x|y|z|1 / Total x|||1 +" + TotalsMark + " / w|y|z|2"},
		"Total as a value":        {"a,b\nx,1\nTotal,1\ny,2\nTotal,2\n", "a|b / x|1 / Total|1 / y|2 / Total|2"},
		"Total as a name":         {"a,b,c\nx,y,1\nTotal,Paris,\nTotal Gas,,2\n", "a|b|c / x|y|1 / Total|Paris| / Total Gas||2"},
	} {
		for _, content := range []string{c.content, gzipped(t, c.content)} {
			got, err := spell(t, "a.txt", content, CellOptions{})
			require.NoError(t, err, name)
			assert.Equal(t, c.want, got, name)
		}
	}
}

func TestCellsOfJSON(t *testing.T) {
	const rows, want = `{"a": 1.10, "b": "x"}, {"b": null, "c": true}`, "a|b|c / #1.10|x / ~|~|true"
	for content, records := range map[string]string{
		"[" + rows + "]":                                                   "",
		"\ufeff\r\n[" + rows + "]":                                         "data",
		strings.Replace(rows, "}, ", "}\r\n\r\n", 1):                       "",
		"[" + strings.Replace(rows, "}, ", "}][", 1) + "]":                 "",
		`{"vendas": [` + rows + `]}`:                                       "",
		`{"count": 2, "errors": [], "orders": [` + rows + `], "meta": {}}`: "",
		`{"shop": "x", "data": {"items": [` + rows + `]}}`:                 "",
		`{"x": [{}], "Y": {"z": [` + rows + `]}} {"y": {"z": []}}`:         "$.y.z",
	} {
		got, err := spell(t, "a.json", content, CellOptions{Records: records})
		require.NoError(t, err, content)
		assert.Equal(t, want, got, content)
	}
	for content, want := range map[string]string{
		`{"userid": 1, "userId": 2}`:                       "userid|userId / #1|#2",
		`[{"n": 1884518522.1684267241, "\u00e9": "\"\n"}]`: "n|é / #1884518522.1684267241|\"\n",
		`{"data": [{"n": 1.0}]} {"data": { "k": [1e2 ]}}`:  `data / [{"n":1.0}] / {"k":[1e2]}`,
		`{"id": 7, "lines": []}`:                           "id|lines / #7|[]",
		`{"total": 0, "orders": []}`:                       "",
		`[]`:                                               "",
		`{"a": "` + strings.Repeat("x", blockBytes) + `"}`: "a / " + strings.Repeat("x", blockBytes),
	} {
		got, err := spell(t, "a.json", content, CellOptions{})
		require.NoError(t, err, content)
		assert.Equal(t, want, got)
	}
	for name, records := range map[string]string{"a.ndjson": "", "a.json": "."} {
		got, err := spell(t, name, `{"id": 7, "lines": [{}]}`, CellOptions{Records: records})
		require.NoError(t, err)
		assert.Equal(t, "id|lines / #7|[{}]", got)
	}
}

func TestAWrapperMayBeLargerThanARow(t *testing.T) {
	row := `{"a": "` + strings.Repeat("x", 1<<20) + `"}`
	got, err := spell(t, "a.json", `{"data": [`+strings.Repeat(row+",", maxRowBytes>>20)+row+`]}`, CellOptions{})
	require.NoError(t, err)
	assert.Equal(t, maxRowBytes>>20+1, strings.Count(got, " / "))
}

func TestCellsOfParquet(t *testing.T) {
	fields := []arrow.Field{optional("s", arrow.BinaryTypes.String), optional("l", arrow.ListOf(arrow.PrimitiveTypes.Int32)), optional("n", arrow.PrimitiveTypes.Int64)}
	file := parquetOf(t, fields, `{"s":"007","l":[1,2],"n":9007199254740993}`+"\n"+`{"s":null}`)
	got, err := spell(t, "a", gzipped(t, string(file)), CellOptions{})
	require.NoError(t, err)
	assert.Equal(t, "s|l|n / 007|[1,2]|#9007199254740993 / ~|~|~", got)

	rows, err := OpenCells(t.Context(), "a", bytes.NewReader(file), CellOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"UTF8", "LIST", "INT_64"}, TypesOf(rows))
	require.NoError(t, rows.Close())
}

func TestUnreadableCellsAreRefusedWithTheCause(t *testing.T) {
	whole := gzipped(t, "a,b\n1,2\n")
	for _, c := range []struct{ content, records, want string }{
		{"", "", "the file is empty"},
		{whole[:len(whole)-2], "", "gzip data is damaged"},
		{"\xd0\xcf\x11\xe0", "", "Excel 97-2003"},
		{"<html><table>", "", "a web page"},
		{"1;x;2,5\n2;y;3,5\n", "", "line 1 looks like a record"},
		{"P1;31/12/2026;x;2,5\nP2;30/12/2026;y;3,5\n", "", "line 1 looks like a record"},
		{"a,b\n1,2\nb,a\n2,1\n", "", "line 3 repeats the header of line 1 with its columns moved"},
		{"a,b\n" + strings.Repeat(",", maxCells), "", "line 2 has over"},
		{"[{\"a\": 1},\n{\"a\": 2}", "", "line 2: the JSON ends too soon"},
		{"[{\"a\": 1},\n\n{\"a\": NaN}\n]", "", "line 3 is not valid JSON"},
		{"{\"a\": 1}\n{\"a\": \"\xe9\"}\n", "", "line 2 is not valid JSON in UTF-8"},
		{"{\"a\": 1}\n{\"a\": 1, \"a\": 2}\n", "", `line 2: an object has the key "a" twice`},
		{"[{},\nnull]", "", "line 2: a row is not a JSON object"},
		{`[["a"], [1]]`, "", "a row is not a JSON object"},
		{`{"id": 7, "lines": [{"id": 1}]}`, "", "could be at lines"},
		{`{"data": [{}], "included": [{}]}`, "", "could be at data or included"},
		{`{"a": {"0": 1}, "b": {"0": 2}}`, "", "no array of rows"},
		{`{"data": []}`, "rows", `nothing at "rows"`},
		{`{"data": null}`, "data", "does not lead to an array"},
		{`{"data": [], "Data": []}`, "data", "twice"},
		{`[{"a": "` + strings.Repeat("x", maxRowBytes+2*blockBytes) + `"}]`, "", "over 16 MB"},
		{`[{"a": ` + strings.Repeat("[", 20_000), "", "exceeded max depth"},
	} {
		_, err := spell(t, "a", c.content, CellOptions{Records: c.records})
		assert.True(t, fault.Is(err), c.want)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestABrokenSourceOfCellsIsNotTheFilesFault(t *testing.T) {
	broken := errors.New("the connection was lost")
	many := strings.Repeat(`{"a": 1}`, 10_000)
	for _, start := range []string{"a,b\n" + strings.Repeat("1,2\n", sampleBytes), many, `{"data": [` + strings.ReplaceAll(many, "}", "},"), gzipped(t, many)[:40], "PK\x03\x04" + many} {
		rows, err := OpenCells(t.Context(), "a", io.MultiReader(strings.NewReader(start), iotest.ErrReader(broken)), CellOptions{})
		if err == nil {
			for err == nil {
				_, err = rows.Next()
			}
			require.NoError(t, rows.Close())
		}
		assert.Equal(t, broken, err, "%.20q", start)
	}
}

func TestCellsReadBackAcrossBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{",", ";", `"`, `""`, "\n", " ", "é", "1", "x"}
	for _, crlf := range []bool{false, true} {
		written := [][]string{{"a", "b", "c"}}
		for range 60_000 {
			row := []string{"z", "", ""}
			for range random.IntN(6) {
				row[random.IntN(3)] += pieces[random.IntN(len(pieces))]
			}
			written = append(written, row)
		}
		var file bytes.Buffer
		writer := csv.NewWriter(&file)
		writer.UseCRLF = crlf
		require.NoError(t, writer.WriteAll(written))
		lines := bytes.Count(file.Bytes(), []byte("\n"))
		file.WriteString(`"open`)

		rows, err := OpenCells(t.Context(), "a.csv", &file, CellOptions{})
		require.NoError(t, err)
		read := [][]string{rows.Columns()}
		for range written[1:] {
			row, err := rows.Next()
			require.NoError(t, err)
			read = append(read, textsOf(row.Cells))
		}
		// Compared last, to show that no later row overwrote a string.
		for i, want := range written {
			got := strings.Join(read[i], "|")
			if crlf {
				got = strings.ReplaceAll(got, "\r\n", "\n")
			}
			require.Equal(t, strings.Join(want, "|"), got)
		}
		_, err = rows.Next()
		assert.ErrorContains(t, err, fmt.Sprintf("line %d: a quote is never closed", lines+1))
	}
}

func salesCSV(rows int) string {
	var file strings.Builder
	file.WriteString("pedido;data;categoria;preço;quantidade;email\n")
	for i := range rows {
		fmt.Fprintf(&file, "P%07d;31/12/2026;Eletrônicos;1.234,56;%d;c%d@example.com\n", i, i%9, i)
	}
	return file.String()
}

func drain(t testing.TB, content string) {
	rows, err := OpenCells(t.Context(), "a.csv", strings.NewReader(content), CellOptions{})
	for err == nil {
		_, err = rows.Next()
	}
	require.Equal(t, io.EOF, err)
}

func TestCSVCellsAreNotAllocatedByTheRow(t *testing.T) {
	const rows = 50_000
	content := salesCSV(rows)
	assert.Less(t, testing.AllocsPerRun(1, func() { drain(t, content) }), rows/20.0)
}

func BenchmarkCSVCells(b *testing.B) {
	content := salesCSV(300_000)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		drain(b, content)
	}
}

func FuzzCells(f *testing.F) {
	for _, seed := range []string{"T\n\n,a;b\n1;\"x\"\"\";3\nTotal;1\na;b\n", `{"meta": {}, "data": [{"a": [1], "b": "\u00e9"}]}`, "{\"a\": 1}\n{\"b\": null}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		_, err := spell(t, "a", content, CellOptions{})
		require.True(t, err == nil || fault.Is(err), "%v", err)
	})
}

func TestAGzipFileThatInflatesTooFarIsRefusedInEveryFormat(t *testing.T) {
	const room = 2 * sampleBytes
	for name, content := range map[string]string{
		"a.csv":     "a,b\n" + strings.Repeat("x,1\n", room),
		"a.json":    "[" + strings.Repeat(`{"a":1},`, room),
		"a.ndjson":  strings.Repeat(`{"a":1}`+"\n", room),
		"a.xlsx":    string(zipStart) + strings.Repeat("x", room),
		"a.parquet": "PAR1\x15" + strings.Repeat("x", room),
	} {
		// As if all but the last of what is allowed had been read.
		plain := &inflater{packed: watched{Reader: strings.NewReader(gzipped(t, content))}, size: maxInflatedBytes - room}
		rows, err := OpenCells(t.Context(), name, plain, CellOptions{})
		if err == nil {
			for err == nil {
				_, err = rows.Next()
			}
			require.NoError(t, rows.Close())
		}
		assert.ErrorContains(t, err, "over 64 GB once inflated", name)
		assert.True(t, fault.Is(err), name)
	}
}
