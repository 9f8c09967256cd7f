package tabular

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/klauspost/compress/flate"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// What the parts of a workbook may take once inflated. Only a sheet is not held in memory.
const (
	maxSheetBytes   = 8 << 30
	maxStringsBytes = 512 << 20
	maxIndexBytes   = 64 << 20
	maxStrings      = 20_000_000
	// maxListBytes is for the archive's list of parts.
	maxListBytes = 16 << 20
)

// workbook is an XLSX file: a zip archive of XML parts. It does without excelize, whose stream
// of rows tells neither a cell's type nor its format, and ends without an error where a sheet is damaged.
type workbook struct {
	ctx    context.Context
	spool  *os.File
	parts  map[string]*zip.File
	sheets []sheetEntry
	// strings are what cells refer to by number, and formats has one for each style.
	strings []string
	formats []numberFormat
	// from1904 is the calendar of old Macs. uncalculated marks a program's file, whose formulas may have 0 for a value.
	from1904, uncalculated bool
}

type sheetEntry struct {
	name, part string
	hidden     bool
}

func openWorkbook(ctx context.Context, content io.Reader, options CellOptions) (rows CellReader, err error) {
	spool, err := newSpool(options.SpoolDir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = spool.Close() // nothing in it is wanted
		}
	}()
	size, err := io.Copy(spool, content)
	if err != nil {
		return nil, err
	}
	b := &workbook{ctx: ctx, spool: spool, parts: map[string]*zip.File{}}
	if err := b.readIndex(size); err != nil {
		return nil, damagedWorkbook(err)
	}
	entry, err := b.choose(options.Sheet)
	if err != nil {
		return nil, damagedWorkbook(err)
	}
	rows, err = b.openTable(entry)
	return rows, damagedWorkbook(err)
}

// damagedWorkbook turns a failure to decode into a fault. The disk's failures are not the file's, but an impossible offset is.
func damagedWorkbook(err error) error {
	errno, disk := errors.AsType[syscall.Errno](err)
	if err == nil || fault.Is(err) || disk && errno != syscall.EINVAL || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return fault.Invalid("the workbook is damaged or cut short (%.200q): save it again", err.Error())
}

func (b *workbook) open(name string, limit uint64) (io.ReadCloser, error) {
	part := b.parts[strings.ToLower(name)]
	switch {
	case part == nil:
		return nil, fmt.Errorf("it has no %s", name)
	case part.UncompressedSize64 > limit: // the archive's reader holds a part to its stated size
		return nil, fault.Exhausted("%.80q in the workbook is over %d MB once inflated: save the sheet as CSV", name, limit>>20)
	}
	return part.Open()
}

func (b *workbook) decode(name string, into any) error {
	text, err := b.openText(name, maxIndexBytes)
	if err != nil {
		return err
	}
	defer text.Close()
	return xml.NewTokenDecoder(&shallowText{xmlText: text}).Decode(into)
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// relationships lists what a part refers to, with each type cut to its last word.
func (b *workbook) relationships(of string) ([]relationship, error) {
	var list struct {
		All []relationship `xml:"Relationship"`
	}
	dir, name := path.Split(of)
	err := b.decode(dir+"_rels/"+name+".rels", &list)
	for i, r := range list.All {
		target, absolute := strings.CutPrefix(r.Target, "/")
		if !absolute {
			target = path.Join(dir, target)
		}
		list.All[i].Type, list.All[i].Target = path.Base(r.Type), target
	}
	return list.All, err
}

// rationed fails once it has read what is left.
type rationed struct {
	io.ReaderAt
	left int64
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, fault.Exhausted("the zip archive's list of parts is over %d MB: save the sheet as a workbook of its own, or as CSV", maxListBytes>>20)
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func (b *workbook) readIndex(size int64) error {
	content := &rationed{ReaderAt: b.spool, left: maxListBytes}
	archive, err := zip.NewReader(content, size)
	if err != nil {
		return err
	}
	content.left = math.MaxInt64
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	for _, part := range archive.File {
		b.parts[strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(part.Name, `\`, "/"), "/"))] = part
	}
	var roots []relationship
	if b.parts["_rels/.rels"] != nil {
		if roots, err = b.relationships(""); err != nil {
			return err
		}
	}
	main := slices.IndexFunc(roots, func(r relationship) bool { return r.Type == "officeDocument" && strings.HasSuffix(r.Target, ".xml") })
	if main < 0 {
		return fault.Invalid("the file is a zip archive, and not an .xlsx workbook: unpack it, or if it is .ods or .xlsb, save it as .xlsx or CSV")
	}
	related, err := b.relationships(roots[main].Target)
	if err != nil {
		return err
	}
	sheetParts := map[string]string{}
	for _, r := range related {
		if r.Type == "worksheet" {
			sheetParts[r.ID] = r.Target
		}
	}
	// This comes first, since it refuses sheets by their stated size.
	if err := b.readSheetList(roots[main].Target, sheetParts); err != nil {
		return err
	}
	for _, r := range related {
		switch {
		case r.Type == "styles" && b.formats == nil:
			err = b.readStyles(r.Target)
		case r.Type == "sharedStrings" && b.strings == nil && b.parts[strings.ToLower(r.Target)] != nil:
			err = b.readStrings(r.Target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *workbook) readSheetList(name string, parts map[string]string) error {
	var index struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := b.decode(name, &index); err != nil {
		return err
	}
	b.from1904, b.uncalculated = index.Properties.From1904, index.Calculation.OnLoad
	var size uint64
	for _, s := range index.Sheets {
		if part, isGrid := parts[s.ID]; isGrid {
			if file := b.parts[strings.ToLower(part)]; file != nil {
				size += min(file.UncompressedSize64, maxSheetBytes+1)
			}
			if size > maxSheetBytes {
				return fault.Exhausted("the sheets are over %d GB once inflated: save the one that is wanted as CSV", maxSheetBytes>>30)
			}
			b.sheets = append(b.sheets, sheetEntry{name: s.Name, part: part, hidden: s.State != "" && s.State != "visible"})
		}
	}
	return nil
}
