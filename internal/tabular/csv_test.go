package tabular

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/eclusa-data/eclusa/internal/fault"
)

func convert(t testing.TB, name, content string) (string, error) {
	records, _, err := Records(t.Context(), name, strings.NewReader(content), t.TempDir())
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(records)
	return string(text), errors.Join(err, records.Close())
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const plain = "id,city\n007,São Paulo\n2,\n"
	encoded := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(plain)
		require.NoError(t, err)
		return text
	}
	for name, content := range map[string]string{
		"plain":               plain,
		"byte-order mark":     "\ufeff" + plain,
		"UTF-16":              encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"unmarked UTF-16":     encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"Windows-1252":        encoded(charmap.Windows1252),
		"semicolons":          strings.ReplaceAll(plain, ",", ";"),
		"tabs":                strings.ReplaceAll(plain, ",", "\t"),
		"bars":                strings.ReplaceAll(plain, ",", "|"),
		"declared":            "sep=^\r\n" + strings.ReplaceAll(plain, ",", "^"),
		"CRLF":                strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(plain, "\n", "\r"),
		"quotes":              `"id","city"` + "\n" + `"007","São Paulo"` + "\n" + `"2",""`,
		"empty rows":          "\n,\nid,city\n\n007,São Paulo\n , \n2,\n\n",
		"empty columns":       ",id, city ,\n,007,São Paulo,\n,2,,,,\n",
		"short row":           "id,city\n007,São Paulo\n2",
		"title":               "Cities\n" + plain,
		"padded title":        "Cities,\nof 2026,\n,\n" + plain,
		"title with a comma":  "Cities, by id\n" + strings.ReplaceAll(plain, ",", ";"),
		"title after the sep": "sep=,\nCities\n\n" + plain,
	} {
		for _, file := range []string{"a.CSV.gz", "a"} {
			got, err := convert(t, file, content)
			require.NoError(t, err, name)
			assert.Equal(t, `{"id":"007","city":"São Paulo"}`+"\n"+`{"id":"2","city":null}`+"\n", got, name)
		}
	}
}

func TestCSVTextStaysAsItCame(t *testing.T) {
	for content, want := range map[string]string{
		"c0\nv0\na;b\n":                    `{"c0":"v0"} {"c0":"a;b"}`,
		"a;b\n1,5;2,5\n":                   `{"a":"1,5","b":"2,5"}`,
		"a,b\r\n\"x\r\ny\", 5\" pipe \r\n": `{"a":"x\r\ny","b":" 5\" pipe "}`,
		"[a],PAR1\nNULL,=1\n":              `{"[a]":"NULL","PAR1":"=1"}`,
		"a,b\n":                            "",
	} {
		got, err := convert(t, "a.csv", content)
		require.NoError(t, err, content)
		assert.Equal(t, want, strings.ReplaceAll(strings.TrimSpace(got), "\n", " "))
	}
	got, err := convert(t, "a.csv", "n\n"+strings.Repeat("1\n", sampleBytes)+"1.5\n007\nJos\xe9\n")
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat(`{"n":"1"}`+"\n", sampleBytes)+"{\"n\":\"1.5\"}\n{\"n\":\"007\"}\n{\"n\":\"José\"}\n", got)
}

func TestAmbiguousCSVIsRefusedWithItsLine(t *testing.T) {
	for content, want := range map[string]string{
		"id,v,ID\n1,2,3\n":        "line 1: columns 1 and 3",
		"a,b\n\"1\n\",2\n1,2,3\n": "line 4: cell 3 has a value",
		"a,,c\n1,2,3\n":           "line 2: cell 2 has a value",
		"price\n1,5\n2,5\n":       "line 2: cell 2 has a value",
		"a,b\n1,2\n3,\"x\n4,5\n":  "line 3: a quote is never closed",
		"a,b\n1,\"x\"y\n":         "line 2: text follows the closing quote",
		"a,b;c\n1,2;3\n":          "line 1: both ',' and ';'",
		"a,b\n1,é\n2,\xe9\n":      "line 3 is not in the encoding of line 2",
		"\n":                      "has no header",
		"1,Ana\n":                 "line 1 is the only row",
		"a,b\n1,\x81\n":           "line 2 is neither",
		"a,b\n1,2\na,b\n3,4\n":    "line 3 repeats the header",
		"a,b\n1,\x00\n":           "line 2 has a NUL",
		"PK\x03\x04":              "Excel workbook",
		"a,b\n1,\"" + strings.Repeat("x", maxRowBytes): "line 2: the row is over",
	} {
		_, err := convert(t, "a.csv", content)
		assert.True(t, fault.Is(err), want)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheFormatIsToldByContentAndName(t *testing.T) {
	for name, content := range map[string]string{"a": ` [1]`, "a.csv": "\ufeff" + `{"a": 1, "b": 2}`, "a.json": "a,b\n1,2", "empty": ""} {
		got, err := convert(t, name, content)
		require.NoError(t, err)
		assert.Equal(t, content, got)
	}
	_, err := convert(t, "a", "Service unavailable")
	assert.ErrorContains(t, err, "not JSON, Parquet or CSV")
	_, err = convert(t, "a.parquet", "a,b\n1,2")
	assert.ErrorContains(t, err, "named as Parquet")
}

func TestABrokenSourceIsNotTheFilesFault(t *testing.T) {
	for _, start := range []string{"a,b\n", "a,b\n" + strings.Repeat("1,2\n", sampleBytes) + `"`, "PAR1\x15" + strings.Repeat("x", sampleBytes)} {
		records, _, err := Records(t.Context(), "a", io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF)), t.TempDir())
		if err == nil {
			_, err = io.Copy(io.Discard, records)
		}
		assert.Equal(t, io.ErrUnexpectedEOF, err)
	}
}

func TestWrittenCSVReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{",", ";", "\t", "|", `"`, "\n", "\r\n", "\r", " ", "é", "1", "x"}
	for range 500 {
		var file bytes.Buffer
		writer := csv.NewWriter(&file)
		writer.Comma = rune(",;\t|"[random.IntN(4)])
		written := [][]string{{"a", "b", "c"}}
		for range 1 + random.IntN(5) {
			row := make([]string, 3)
			for i := range row {
				for range random.IntN(4) {
					row[i] += pieces[random.IntN(len(pieces))]
				}
				row[i] += "z"
			}
			written = append(written, row)
		}
		require.NoError(t, writer.WriteAll(written))
		text := file.String()
		rows, _, err := open(t.Context(), "a.csv", iotest.OneByteReader(&file), "")
		require.NoError(t, err, "%q", text)
		for _, want := range written[1:] {
			row, err := rows.Next()
			require.NoError(t, err, "%q", text)
			require.Equal(t, []any{want[0], want[1], want[2]}, row, "%q", text)
		}
		_, err = rows.Next()
		require.Equal(t, io.EOF, err)
	}
}

// requireRecordsOrFault is what holds for any content at all.
func requireRecordsOrFault(t testing.TB, name string, content []byte, spoolDir string) {
	records, converted, err := Records(t.Context(), name, bytes.NewReader(content), spoolDir)
	if err == nil && converted {
		defer records.Close()
		var text []byte
		text, err = io.ReadAll(io.LimitReader(records, 1<<20))
		for line := range bytes.Lines(text) {
			require.True(t, jsontext.Value(line).IsValid() || len(text) == 1<<20, "%q", line)
		}
	}
	require.True(t, err == nil || fault.Is(err), "%v", err)
}

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"x\r\n\"\"\"\n", "sep=;\nT;\n\na;b\n\xe9", "\xff\xfea\x00\t\x00b\x00"} {
		f.Add([]byte(seed))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) { requireRecordsOrFault(t, "a.csv", content, dir) })
}
