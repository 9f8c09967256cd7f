package medallion

import (
	"cmp"
	"path"
	"strings"
)

const (
	defaultLookbackDays = 1
	defaultChunkRows    = 5_000
	defaultMaxRows      = 200_000
)

func (v specValue) source() Source {
	get := v.short("file").settings("file|files", "sheet", "records", "staging", "connection", "table", "path", "query", "paging", "since", "prefix", "chunkRows", "maxRows")
	s := Source{
		Files: eachSpecItem(get("file"), func(v specValue) string { return path.Clean(strings.ReplaceAll(v.trimmed(), `\`, "/")) }),
		Sheet: get("sheet").text(), Records: get("records").trimmed(), Staging: strings.ToLower(get("staging").trimmed()),
		Connection: strings.ToLower(get("connection").trimmed()), Table: get("table").trimmed(),
	}
	if get("path").given() {
		s.API = &API{
			Path: get("path").trimmed(), Since: get("since").trimmed(), Prefix: strings.Trim(get("prefix").trimmed(), "/"),
			// Were there a default, an API's first page could pass for all of it.
			Paging:    get("paging").needed("page, offset, cursor, link, or none if one reply has every row").paging(),
			ChunkRows: get("chunkRows").countOr(defaultChunkRows), MaxRows: get("maxRows").countOr(defaultMaxRows),
		}
		for _, entry := range get("query").entries(func(name string) string { return name }) {
			if s.API.Query == nil {
				s.API.Query = map[string]string{}
			}
			s.API.Query[entry.name.text()] = entry.value.needed(`""`).text()
		}
	}
	for _, key := range []string{"query", "paging", "since", "prefix", "chunkRows", "maxRows"} {
		if s.API == nil && get(key).given() {
			get(key).fail("%s is for an HTTP API, which needs a connection and a path", key)
		}
	}
	v.check(s.checkKind())
	return s
}

func (v specValue) paging() Paging {
	get := v.short("type").settings("type", "param", "first", "sizeParam", "size", "next")
	p := Paging{
		Type: get("type").needed("page").choice("none", "page", "offset", "cursor", "link"), Param: get("param").trimmed(),
		SizeParam: get("sizeParam").trimmed(), Size: get("size").countOr(0), Next: get("next").trimmed(),
	}
	if first, numbered := map[string]int{"page": 1, "offset": 0}[p.Type]; numbered || get("first").given() {
		p.First = new(get("first").countOr(first))
	}
	if p.Type != "none" && p.Type != "link" {
		p.Param = cmp.Or(p.Param, p.Type)
	}
	return p
}
