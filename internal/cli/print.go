package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// Results go to standard output, and progress to standard error.

func (a *app) printf(format string, args ...any) { _, _ = fmt.Fprintf(a.Stdout, format, args...) }

func (a *app) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(a.Stderr, printable(fmt.Sprintf(format, args...)))
}

func (a *app) noteWarnings(warnings []string) {
	for _, warning := range warnings {
		a.notef("warning: %s", warning)
	}
}

// asJSON writes a message as the REST API does, without protojson's unstable spacing.
func asJSON(message proto.Message) json.RawMessage {
	encoded, _ := protojson.MarshalOptions{EmitUnpopulated: true}.Marshal(message) // it was decoded from the wire, so it encodes
	var compact bytes.Buffer
	_ = json.Compact(&compact, encoded)
	return compact.Bytes()
}

func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// confirm prints a call's answer: the message with --json, or else a sentence.
func (a *app) confirm(message proto.Message, format string, args ...any) error {
	if a.json {
		return a.printJSON(asJSON(message))
	}
	_, err := fmt.Fprintln(a.Stdout, printable(fmt.Sprintf(format, args...)))
	return err
}

// list prints a call's answer: the message with --json, or else a table of its items.
func list[T any](a *app, message proto.Message, items []T, header []string, row func(T) []string) error {
	if a.json {
		return a.printJSON(asJSON(message))
	}
	rows := [][]string{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return a.printTable(rows)
}

func (a *app) printTable(rows [][]string) error {
	table := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = printable(cell)
		}
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

// printable escapes control characters, so that data cannot drive the terminal or break a row.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func printableLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", "    "), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

func localTime(t *timestamppb.Timestamp) string {
	if t == nil {
		return "-"
	}
	return t.AsTime().Local().Format(time.DateTime)
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// sayf reports a step of a command, unless standard output is for JSON.
func (a *app) sayf(format string, args ...any) {
	if !a.json {
		a.printf("%s\n", printable(fmt.Sprintf(format, args...)))
	}
}

// progress shows a bar, or a spinner if the total is -1, on a terminal only.
func (a *app) progress(totalBytes int64, description string) *progressbar.ProgressBar {
	return progressbar.NewOptions64(totalBytes,
		progressbar.OptionSetWriter(a.Stderr),
		progressbar.OptionSetVisibility(isTerminal(a.Stderr)),
		progressbar.OptionSetDescription(printable(description)),
		progressbar.OptionShowBytes(totalBytes > 0),
		progressbar.OptionSpinnerType(14),
		progressbar.OptionClearOnFinish(),
	)
}

// withPlainCounts is asJSON with 64-bit integers as numbers, where the API quotes them.
func withPlainCounts(message protoreflect.Message) any {
	encoded := asJSON(message.Interface())
	if message.Descriptor().ParentFile().Package() == "google.protobuf" {
		return encoded
	}
	var object map[string]any
	_ = json.Unmarshal(encoded, &object) // a message of ours is an object
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		switch f := fields.Get(i); {
		case f.Kind() == protoreflect.Int64Kind && !f.IsList():
			object[f.JSONName()] = message.Get(f).Int()
		case f.Kind() != protoreflect.MessageKind || !message.Has(f):
		case f.IsList():
			for at := range message.Get(f).List().Len() {
				object[f.JSONName()].([]any)[at] = withPlainCounts(message.Get(f).List().Get(at).Message())
			}
		default:
			object[f.JSONName()] = withPlainCounts(message.Get(f).Message())
		}
	}
	return object
}
