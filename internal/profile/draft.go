package profile

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/eclusa-data/eclusa/internal/medallion"
	"github.com/eclusa-data/eclusa/internal/typing"
)

// Draft is a pipeline that runs on a file as it is.
type Draft struct {
	// Name is the pipeline's and its table's, and File is what Definition calls the file.
	Name, File, Definition string
	// Warnings are what its author should look at.
	Warnings []string
	Profile  Profile
}

// Draft profiles all of a file's columns, and writes a pipeline for them.
func (s Service) Draft(ctx context.Context, tenant string, file File) (Draft, error) {
	p, err := s.wholeFile(ctx, tenant, file)
	if err != nil {
		return Draft{}, err
	}
	d := draft(file, p)
	_, err = medallion.Parse("the drafted pipeline", []byte(d.Definition))
	return d, err
}

var (
	extension  = regexp.MustCompile(`(?i)(?:\.[a-z][a-z0-9]*)?(?:\.gz)?$`)
	notInNames = regexp.MustCompile(`[^a-z0-9]+`)
)

// names gives a pipeline's name, and one for its file that no pattern or shell misreads.
func names(file string) (pipeline, copied string) {
	file = path.Base(strings.ReplaceAll(file, `\`, "/"))
	ending := extension.FindString(file)
	pipeline = strings.Trim(notInNames.ReplaceAllString(medallion.ColumnName(strings.TrimSuffix(file, ending)), "_"), "_")
	// The definition's file must not be eclusa.yaml.
	if pipeline == "" || pipeline[0] <= '9' || pipeline == "eclusa" {
		pipeline = "data_" + pipeline
	}
	pipeline = strings.TrimRight(pipeline[:min(len(pipeline), 40)], "_")
	return pipeline, pipeline + strings.ToLower(ending)
}

// drafter writes YAML as text, for the sake of its comments and its one line for each column.
type drafter struct {
	Draft
	rows    int64
	columns []Column
	text    strings.Builder
}

func (d *drafter) linef(format string, args ...any) {
	_, _ = fmt.Fprintf(&d.text, format+"\n", args...)
}

func (d *drafter) warnf(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

var plainScalar = regexp.MustCompile(`^[a-z][a-z0-9_.]*$`)

// scalar quotes what YAML might take for anything but this text.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !slices.Contains([]string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}, text) {
		return text
	}
	return strconv.Quote(text)
}

func draft(file File, p Profile) Draft {
	d := &drafter{Draft: Draft{Profile: p.bounded(), Warnings: slices.Clone(p.Notes)}, rows: p.Rows, columns: slices.Clone(p.Columns)}
	d.Name, d.File = names(file.Name)
	source := "file: " + scalar(d.File)
	if file.Sheet != "" {
		source += ", sheet: " + scalar(file.Sheet)
	}
	if file.Records != "" {
		source += ", records: " + scalar(file.Records)
	}
	d.linef("version: %d\nname: %s\n\ntables:\n  %[2]s:\n    source: {%s}\n    mode: full", medallion.Version, scalar(d.Name), source)
	d.writeKey()
	d.writePersonal()
	d.linef("    columns:")
	for i := range d.columns {
		d.writeColumn(&d.columns[i])
	}
	d.writeCleaning()
	if p.Rows > 0 {
		d.linef("    checks: {minRows: 1}")
	}
	d.writeMarts()
	d.Definition = d.text.String()
	return d.Draft
}

var identifierName = regexp.MustCompile(`^(?:id|uuid|guid|cod|codigo|code|num|numero|number|nr|no)(?:_|$)|_(?:id|uuid|cod|codigo|code|num|numero|number|nr|no|key)$`)

// isKey wants more than values that happen to differ, since a wrong key would drop rows from the next file.
func (d *drafter) isKey(position int) bool {
	c := d.columns[position]
	if d.rows == 0 || c.Distinct != d.rows || c.Personal || c.Guess.Misfits+c.Guess.Placeholders > 0 || c.Guess.Type != typing.String && c.Guess.Type != typing.Long {
		return false
	}
	subject := strings.TrimSuffix(d.Name, "s")
	const beyondChance = 100
	return slices.Contains([]string{"id", "uuid", subject + "_id", subject + "id", "id_" + subject}, c.Name) ||
		position == 0 && d.rows >= beyondChance && identifierName.MatchString(c.Name)
}

func (d *drafter) writeKey() {
	for i, column := range d.columns {
		if d.isKey(i) {
			d.linef("    key: [%s]", scalar(column.Name))
			return
		}
	}
	d.linef("    # No column is surely a key, so repeated rows are all kept. To drop them, add key: [COLUMN].")
}

func (d *drafter) writePersonal() {
	var personal []string
	for _, column := range d.columns {
		if column.Personal {
			personal = append(personal, scalar(column.Name))
		}
	}
	if len(personal) > 0 {
		d.linef("    personal: [%s] # going by their names and values", strings.Join(personal, ", "))
	}
}

// writeColumn declares a column, and makes it a STRING if its values do not say how to read them.
func (d *drafter) writeColumn(c *Column) {
	guess, name := c.Guess, scalar(c.Name)
	setting, value, other := "decimal", typing.Comma, typing.Point
	if guess.Type.IsDate() {
		setting, value, other = "dateOrder", typing.DayFirst, typing.MonthFirst
	}
	switch format := guess.Decimal + guess.DateOrder; {
	case guess.Ambiguous:
		advice := fmt.Sprintf("{type: %s, %s: %q} or {type: %[1]s, %[2]s: %[4]q}", guess.Type, setting, value, other)
		d.linef("      %s: STRING # can be read in two ways: write %s", name, advice)
		d.warnf("Column %s stays a STRING, since its values can be read in two ways: declare it as %s", c.Name, advice)
		c.Guess = typing.Guessed{}
	case format != "":
		d.linef("      %s: {type: %s, %s: %q}", name, guess.Type, setting, format)
	default:
		d.linef("      %s: %s", name, guess.Type)
	}
	if c.Guess.Misfits > 0 {
		d.warnf("Column %s is a %s but for %s, so look for rejected rows in %s", c.Name, guess.Type, english.Plural(int(guess.Misfits), "value", ""), medallion.Rejected.Table(d.Name))
	}
}

func (d *drafter) writeCleaning() {
	heading := "    clean: # these columns write NULL, N/A or a dash for no value\n"
	for _, column := range d.columns {
		if column.Guess.Placeholders > 0 {
			d.linef(`%s      - replace: {column: %s, match: pattern, find: '%s', with: ""}`, heading, scalar(column.Name), typing.Placeholder)
			heading = ""
		}
	}
}
