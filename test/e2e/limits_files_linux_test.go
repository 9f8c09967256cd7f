package e2e

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/stretchr/testify/require"
)

// deflated is blocks that others may follow.
func deflated(t *testing.T, text string) string {
	var packed strings.Builder
	packer, err := flate.NewWriter(&packed, flate.BestCompression)
	require.NoError(t, err)
	_, err = io.WriteString(packer, text)
	require.NoError(t, err)
	require.NoError(t, packer.Flush())
	return packed.String()
}

// workbookBomb has one part that goes on for some megabytes, and has no checksum.
func workbookBomb(t *testing.T, part, start, repeated string, megabytes int) string {
	parts := map[string]string{
		"_rels/.rels":     `<Relationships><Relationship Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook><sheets><sheet name="a" id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="x/worksheet" Target="sheet.xml"/>
			<Relationship Type="x/sharedStrings" Target="strings.xml"/></Relationships>`,
		"xl/sheet.xml": `<worksheet/>`,
	}
	delete(parts, part)
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for name, text := range parts {
		to, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(to, text)
		require.NoError(t, err)
	}
	megabyte := strings.Repeat(repeated, 1<<20/len(repeated))
	const lastBlock = "\x03\x00"
	packed := deflated(t, start) + strings.Repeat(deflated(t, megabyte), megabytes) + lastBlock
	to, err := archive.CreateRaw(&zip.FileHeader{
		Name: part, Method: zip.Deflate, CompressedSize64: uint64(len(packed)), UncompressedSize64: uint64(len(start) + megabytes*len(megabyte)),
	})
	require.NoError(t, err)
	_, err = io.WriteString(to, packed)
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return content.String()
}

// parquetOf has one text of some length, inside some groups.
func parquetOf(t *testing.T, groups, length int) string {
	var node schema.Node = schema.MustPrimitive(schema.NewPrimitiveNodeLogical("id", parquet.Repetitions.Required, schema.StringLogicalType{}, parquet.Types.ByteArray, -1, -1))
	for range groups + 1 {
		node = schema.MustGroup(schema.NewGroupNode("group", parquet.Repetitions.Required, schema.FieldList{node}, -1))
	}
	var content strings.Builder
	writer := file.NewParquetWriter(&content, node.(*schema.GroupNode), file.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Zstd), parquet.WithDictionaryDefault(false), parquet.WithStats(false))))
	column, err := writer.AppendRowGroup().NextColumn()
	require.NoError(t, err)
	_, err = column.(*file.ByteArrayColumnChunkWriter).WriteBatch([]parquet.ByteArray{bytes.Repeat([]byte("x"), length)}, nil, nil)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return content.String()
}
