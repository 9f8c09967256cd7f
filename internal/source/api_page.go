package source

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eclusa-data/eclusa/internal/medallion"
)

// object is a JSON object whose values are still the text that came.
type object map[string]json.RawMessage

// objectOf is nil for any other value.
func objectOf(value json.RawMessage) (o object) {
	if bytes.HasPrefix(value, []byte("{")) {
		_ = json.Unmarshal(value, &o) // it is part of a page that was valid
	}
	return o
}

// at follows a dotted path, in which a name may have dots of its own, as @odata.nextLink does.
func (o object) at(path string) json.RawMessage {
	if value, ok := o[path]; ok {
		return value
	}
	for i, r := range path {
		if r == '.' && o[path[:i]] != nil {
			return objectOf(o[path[:i]]).at(path[i+1:])
		}
	}
	return nil
}

func (o object) keys() string {
	return fmt.Sprintf("%.300s", strings.Join(slices.Sorted(maps.Keys(o)), ", "))
}

// scalarText is a string's content or a number's digits. It is empty for any other value.
func scalarText(value json.RawMessage) (text string) {
	if len(value) > 0 && (value[0] == '-' || '0' <= value[0] && value[0] <= '9') {
		return string(value)
	}
	_ = json.Unmarshal(value, &text)
	return text
}

// page is a reply, split into its records and what is around them.
type page struct {
	records  []json.RawMessage
	envelope object
	// link is the next page in the Link header.
	link string
}

var errNoRecords = errors.New("the records are not a list of objects: set records to the path of one")

// parsePage stops at the first record past the most that a table takes.
func parsePage(r reply, path string, most int) (p page, err error) {
	p.link = nextLink(r.header)
	if r.status == http.StatusNoContent {
		return p, nil
	}
	body := json.RawMessage(bytes.TrimSpace(bytes.TrimPrefix(r.body, []byte("\ufeff"))))
	if !json.Valid(body) {
		return p, fmt.Errorf("the answer is not JSON (its type is %.100q)", r.header.Get("Content-Type"))
	}
	list := body
	if p.envelope = objectOf(body); p.envelope != nil {
		if list, err = p.envelope.list(path); err != nil {
			return p, err
		}
	} else if body[0] != '[' {
		return p, errNoRecords
	} else if path != "" && string(body) != "[]" {
		return p, fmt.Errorf("the answer is not an object, so it has no %.200s: leave records out", path)
	}
	p.records, err = splitRecords(list, most)
	return p, err
}

// splitRecords goes one by one, since a list of tiny values takes many times its size to hold.
func splitRecords(list json.RawMessage, most int) (records []json.RawMessage, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(list))
	if start, err := decoder.Token(); err != nil || start != nil && start != json.Delim('[') {
		return nil, errNoRecords
	}
	for len(records) <= most && decoder.More() {
		var record json.RawMessage
		if decoder.Decode(&record) != nil || record[0] != '{' {
			return nil, errNoRecords
		}
		records = append(records, record)
	}
	return records, nil
}

func (p page) digest() [sha256.Size]byte {
	hash := sha256.New()
	for _, record := range p.records {
		hash.Write(record)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// list finds the records. Their absence is a failure, since some APIs report one with status 200.
func (o object) list(path string) (json.RawMessage, error) {
	if len(o) == 0 {
		return json.RawMessage("[]"), nil
	}
	if path != "" {
		if list := o.at(path); list != nil && (list[0] != 'n' || !o.reportsFailure()) {
			return list, nil
		}
		return nil, fmt.Errorf("the answer has no records at %.200s: its keys are %s", path, o.keys())
	}
	lists := maps.Clone(o)
	maps.DeleteFunc(lists, func(key string, value json.RawMessage) bool {
		return value[0] != '[' || strings.EqualFold(key, "errors")
	})
	if len(lists) != 1 {
		return nil, fmt.Errorf("set records to the path of the answer's rows: its keys are %s", o.keys())
	}
	return slices.Collect(maps.Values(lists))[0], nil
}

func (o object) reportsFailure() bool {
	return slices.ContainsFunc([]string{"error", "errors"}, func(key string) bool {
		return !slices.Contains([]string{"", "null", "false", `""`, "[]", "{}"}, string(o[key]))
	})
}

var (
	linkValue = regexp.MustCompile(`<([^>]*)>([^<]*)`)
	relNext   = regexp.MustCompile(`(?i);\s*rel\s*=\s*(next\s*(;|,|$)|"([^"]*\s)?next(\s[^"]*)?")`)
)

func nextLink(header http.Header) string {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		if relNext.MatchString(link[2]) {
			return link[1]
		}
	}
	return ""
}

// signs are what a page says of those after it, under the names that APIs commonly use.
type signs struct {
	// more names what promises another page, and flagged is set if a flag does.
	more    string
	flagged bool
	// last is a flag that denies one, and noNext a link or cursor that is null.
	last, noNext bool
	total        int
}

var (
	signHolders = []string{"meta", "metadata", "paging", "pagination", "links", "pageinfo", "responsemetadata"}
	moreFlags   = []string{"hasmore", "hasnext", "hasnextpage"}
	nextNames   = []string{"next", "nextpage", "nexturl", "nextpageurl", "nextlink", "odatanextlink", "nextcursor", "nextpagetoken", "nexttoken"}
	totalNames  = []string{"total", "count", "totalcount", "totalitems", "totalelements", "totalrecords"}
)

func (p page) signs() (s signs) {
	if p.link != "" {
		s.more = "the Link header"
	}
	s.read(p.envelope, true)
	return s
}

func (s *signs) read(o object, top bool) {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		name, value := strings.ReplaceAll(medallion.ColumnName(key), "_", ""), o[key]
		isFlag, isNext := slices.Contains(moreFlags, name), slices.Contains(nextNames, name)
		switch {
		case top && slices.Contains(signHolders, name):
			s.read(objectOf(value), false)
		case isFlag && string(value) == "false":
			s.last = true
		case isNext && string(value) == "null":
			s.noNext = true
		case isFlag && string(value) == "true":
			s.more, s.flagged = key, true
		case isNext && !slices.Contains([]string{"", "0", "-1"}, scalarText(value)):
			s.more = key
		case slices.Contains(totalNames, name):
			total, _ := strconv.Atoi(string(value))
			s.total = max(s.total, total)
		}
	}
}
