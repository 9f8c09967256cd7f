package tabular

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/fault"
)

func TestTagsAreThoseThatADecoderFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"<c>", "</c>", "<c\n r='c '>", "<x:c >", "</c:c\t>", "<cc>", "<ac>", "<c:a>", "<a x:c ='/c>'>", "c", "/c>", ":c ", "&lt;c>", "é"}
	for range 500 {
		var text string
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		want, got := map[int]bool{}, map[int]bool{}
		for decoder := xml.NewDecoder(strings.NewReader(text)); int(decoder.InputOffset()) < len(text); {
			at := int(decoder.InputOffset())
			token, err := decoder.RawToken()
			require.NoError(t, err, text)
			if start, ok := token.(xml.StartElement); ok && start.Name.Local == "c" {
				want[at] = true
			} else if end, ok := token.(xml.EndElement); ok && end.Name.Local == "c" {
				want[at] = false
			}
		}
		for at, opens := range tags([]byte(text), "c") {
			got[at] = opens
		}
		require.Equal(t, want, got, text)
	}
}

func TestMergesAreFoundAcrossBlocks(t *testing.T) {
	rows, merged, want := []string{"a|b"}, "", []string{"a|b"}
	for line := 2; line < 6000; line += 2 {
		rows, want = append(rows, fmt.Sprintf("x%d|#1", line), "|#2"), append(want, fmt.Sprintf("x%d|#1 / x%[1]d|#2", line))
		merged += fmt.Sprintf(`<mergeCell ref="A%d:A%d"/>`, line, line+1)
	}
	plain := "<mergeCells>" + merged + "</mergeCells>"
	for _, list := range []string{plain, regexp.MustCompile(`</?`).ReplaceAllString(plain, "${0}x:")} {
		got, err := spell(t, "a.xlsx", book{sheets: oneSheet(sheetData(rows...) + list)}.bytes(t), CellOptions{})
		require.NoError(t, err)
		assert.Equal(t, strings.Join(want, " / "), got)
	}
}

// below puts a row past those that are sampled.
func below(row string) string {
	return sheetData(append(strings.Fields("a|b"+strings.Repeat(" x|#1", 2*sampleRows)), row, "x|#1")...)
}

func TestAWorkbookPastALimitIsRefusedBeforeItsFirstRow(t *testing.T) {
	long, table := strings.Repeat("x", maxRowBytes+2*blockBytes), oneSheet(sheetData("a|b", "x|#1"))
	wide := below(strings.Repeat("|", maxCells))
	for want, b := range map[string]book{
		`row 202 of sheet "Sales" is over 16 MB`:        {sheets: oneSheet(below(long))},
		`row 202 of sheet "Sales" has over 16384 cells`: {sheets: oneSheet(wide)},
		`row 900 of sheet "Sales" has over 16384 cells`: {sheets: oneSheet(strings.Replace(wide, "<row><c/>", `<row r="900"><c/>`, 1))},
		`row 1 of sheet "Sales" has over 16384 cells`:   {sheets: oneSheet(sheetData(strings.Repeat("|", maxCells)))},
		"a text in the workbook is over 16 MB":          {sheets: table, strings: "<si><t>" + long + "</t></si>"},
		"nested over 64 levels":                         {sheets: table, settings: strings.Repeat("<a>", maxNesting)},
	} {
		_, err := OpenCells(t.Context(), "a.xlsx", strings.NewReader(b.bytes(t)), CellOptions{})
		assert.ErrorContains(t, err, want)
		assert.Equal(t, codes.ResourceExhausted, fault.Code(err), want)
	}
}

func TestOnlyRowsAreHeldToARowsLimits(t *testing.T) {
	widest, after := strings.Repeat("|", maxCells-1), strings.Repeat("<c/>", maxCells+1)+strings.Repeat(" ", maxRowBytes)
	got, err := spell(t, "a.xlsx", book{sheets: oneSheet(sheetData("a|b", widest, widest, "x|#1") + after)}.bytes(t), CellOptions{})
	require.NoError(t, err)
	assert.Equal(t, "a|b / x|#1", got)
}

func TestMergedTextCountsInEachOfItsRows(t *testing.T) {
	const large = `<c t="s"><v>0</v></c>`
	_, err := spell(t, "a.xlsx", book{
		strings: "<si><t>" + strings.Repeat("x", maxRowBytes/2+1) + "</t></si>",
		sheets:  oneSheet(sheetData("a|b", large, "|"+large) + `<mergeCell ref="A2:A3"/>`),
	}.bytes(t), CellOptions{})
	assert.ErrorContains(t, err, `cell A3 of sheet "Sales" takes its row over 16 MB`)
}

func TestASheetHasALimitOnMerges(t *testing.T) {
	const one = `<mergeCell ref="A1:A2"/>`
	found := merges{coming: make([]merge, maxMerges-1, maxMerges+1)}
	require.NoError(t, found.see([]byte(one), "Sales"))
	assert.ErrorContains(t, found.see([]byte(one), "Sales"), "over 4194304 merged cells")
}

func TestAnArchivesListOfPartsHasALimit(t *testing.T) {
	parts := map[string]string{}
	for n := range 300 {
		parts[fmt.Sprint(n, strings.Repeat("x", 60_000))] = ""
	}
	_, err := spell(t, "a.xlsx", zipped(t, parts), CellOptions{})
	assert.ErrorContains(t, err, "list of parts is over 16 MB")
}
