package source

import (
	"encoding/base64"
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/tabular"
)

// form is how a database writes the values of a type, in a session that is set to ISO and UTC.
type form uint8

const (
	textForm  form = iota
	exactForm      // integers and decimals
	floatForm
	singleForm // a 32-bit float, selected as a double
	truthForm  // t or f
	dateForm
	datetimeForm
	instantForm
	bytesForm
	hexForm  // bytes, as \x and hexadecimal digits
	bitsForm // an integer, as big-endian bytes
)

func (f form) isTime() bool { return f == dateForm || f == datetimeForm || f == instantForm }

// cell writes a value as Bronze keeps it. What has no such spelling, like infinity, stays the database's text.
func (f form) cell(value []byte) tabular.Cell {
	if value == nil {
		return tabular.Cell{Kind: tabular.NullCell}
	}
	text := string(value)
	switch f {
	case exactForm, floatForm:
		return numberCell(text)
	case singleForm:
		if wide, err := strconv.ParseFloat(text, 64); err == nil {
			return numberCell(string(tabular.AppendFloat(nil, wide, 32)))
		}
	case bitsForm:
		return numberCell(new(big.Int).SetBytes(value).String())
	case truthForm:
		text = strconv.FormatBool(text == "t")
	case datetimeForm, instantForm:
		if date, clock, ok := strings.Cut(text, " "); ok && !strings.HasSuffix(clock, " BC") {
			if f == instantForm {
				clock = strings.TrimSuffix(clock, "+00") + "Z"
			}
			text = date + "T" + clock
		}
	case bytesForm:
		text = base64.StdEncoding.EncodeToString(value)
	case hexForm:
		if decoded, err := hex.DecodeString(strings.TrimPrefix(text, `\x`)); err == nil {
			text = base64.StdEncoding.EncodeToString(decoded)
		}
	}
	return tabular.Cell{Text: text}
}

func numberCell(text string) tabular.Cell {
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	if !isDigit(len(text) - 1) {
		return tabular.Cell{Text: text} // NaN or Infinity
	}
	for text[0] == '0' && isDigit(1) { // ZEROFILL
		text = text[1:]
	}
	return tabular.Cell{Text: text, Kind: tabular.NumberCell}
}
