package carol

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/field"
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/plan"
)

const maxDocumentBytes = 64 << 20

// Project is what a folder of Carol's exports becomes.
type Project struct {
	Stagings []catalog.Staging
	Models   []catalog.Model
	// Files are the manifest, if there is one, and then its scripts.
	Files     []manifest.File
	Pipelines []manifest.Pipeline
	// Notes say what could not be carried over.
	Notes Notes
}

// importer gathers a folder's documents, and then makes the project of them.
type importer struct {
	Project
	folder    fs.FS
	schemas   []exported[Schema]
	manifests []string
	// connectors gives the name of each of Carol's connector ids.
	connectors map[string]string
	// stagingNames is what stagingsRead found.
	stagingNames []string
}

type exported[T any] struct {
	file     string
	document T
}

// Import reads the staging schemas, model snapshots, connectors and manifest in a folder, at any depth. It knows them by their content.
func Import(folder fs.FS) (Project, error) {
	im := &importer{folder: folder, connectors: map[string]string{defaultConnectorID: defaultConnector}}
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir() && strings.EqualFold(path.Ext(name), ".json"):
			if err := im.addFile(name); err != nil {
				im.Notes.add("%s is left out: %v", name, err)
			}
		}
		return nil
	})
	if err != nil {
		return Project{}, err
	}
	im.addManifest()
	im.addStagings()
	if len(im.Stagings)+len(im.Models)+len(im.Files) == 0 {
		return im.Project, fault.Invalid("it has no staging schema, data model snapshot or manifest that can be imported")
	}
	im.checkPipelines()
	return im.Project, nil
}

func (im *importer) read(name string) ([]byte, error) {
	if info, err := fs.Stat(im.folder, name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxDocumentBytes {
		return nil, fault.Exhausted("%s is not a plain file of at most %d MB", name, maxDocumentBytes>>20)
	}
	return fs.ReadFile(im.folder, name)
}

// kinds has the keys by which each document is known.
type kinds struct {
	Mapping    json.RawMessage   `json:"mdmStagingMapping"`
	Model      string            `json:"entityTemplateName"`
	Pipelines  json.RawMessage   `json:"pipelines"`
	Hits       []json.RawMessage `json:"hits"`
	ID         string            `json:"mdmId"`
	Name       string            `json:"mdmName"`
	EntityType string            `json:"mdmEntityType"`
	Fields     json.RawMessage   `json:"mdmFields"`
}

// addFile takes one document, a list of them, or a page of Carol's API.
func (im *importer) addFile(name string) error {
	content, err := im.read(name)
	if err != nil {
		return err
	}
	var whole json.RawMessage
	if err := Decode(content, &whole); err != nil {
		return err
	}
	var top kinds
	documents := []json.RawMessage{whole}
	if json.Unmarshal(whole, &top) == nil && top.Hits != nil {
		documents = top.Hits
	} else if whole[0] == '[' {
		if err := json.Unmarshal(whole, &documents); err != nil {
			return err
		}
	}
	known := false
	for _, document := range documents {
		recognized, err := im.addDocument(name, document)
		if known = known || recognized; err != nil {
			im.Notes.add("%s: a definition is left out: %v", name, err)
		}
	}
	if !known {
		return fault.Invalid("it is not a staging schema, a data model snapshot, a connector or a manifest")
	}
	return nil
}

func (im *importer) addDocument(file string, document json.RawMessage) (recognized bool, err error) {
	var is kinds
	_ = json.Unmarshal(document, &is) // whatever does not fit is another kind of document
	switch {
	case is.Mapping != nil:
		var schema Schema
		if err := Decode(document, &schema); err != nil {
			return true, err
		}
		schema.Name = cmp.Or(schema.Name, strings.TrimSuffix(path.Base(file), path.Ext(file)))
		im.schemas = append(im.schemas, exported[Schema]{file, schema})
	case is.Model != "":
		return true, im.addModel(document)
	case is.Pipelines != nil:
		im.manifests = append(im.manifests, file)
	case is.ID != "" && is.Name != "" && is.Fields == nil && (is.EntityType == "" || is.EntityType == "mdmConnector"):
		im.connectors[is.ID] = strings.ToLower(is.Name)
	default:
		return false, nil
	}
	return true, nil
}

func (im *importer) hasModel(name string) bool {
	return slices.ContainsFunc(im.Models, func(m catalog.Model) bool { return strings.EqualFold(m.Name, name) })
}

func (im *importer) addModel(document json.RawMessage) error {
	var snapshot Snapshot
	if err := Decode(document, &snapshot); err != nil {
		return err
	}
	name := strings.ToLower(snapshot.Name)
	d, notes, err := snapshot.Definition()
	if err = cmp.Or(err, field.Validate(d.Fields, plan.Metadata())); err != nil {
		return fmt.Errorf("data model %s: %w", name, err)
	}
	if im.hasModel(name) {
		return fault.Exists("an earlier file defines data model %s", name)
	}
	for _, note := range notes {
		im.Notes.add("data model %s: %s", name, note)
	}
	im.Models = append(im.Models, catalog.Model{Name: name, Draft: d})
	return nil
}

// addManifest takes the first that can be read, by Carol's usual name and then by depth. A project has only one.
func (im *importer) addManifest() {
	rank := func(name string) int {
		if path.Base(name) == "pipelines.json" {
			return strings.Count(name, "/")
		}
		return 1000 + strings.Count(name, "/")
	}
	slices.SortStableFunc(im.manifests, func(a, b string) int { return rank(a) - rank(b) })
	for _, name := range im.manifests {
		if len(im.Files) > 0 {
			im.Notes.add("%s is left out: a project has one manifest, and this one's is %s", name, im.Files[0].Path)
			continue
		}
		file, scripts, err := manifest.ReadFiles(im.read, name)
		var parsed manifest.Manifest
		if err == nil {
			parsed, err = manifest.Parse(name, []byte(file.Text))
		}
		if err != nil {
			im.Notes.add("%s is left out: %v", name, err)
			continue
		}
		im.Files, im.Pipelines, im.Notes = append([]manifest.File{file}, scripts...), parsed.Pipelines, append(im.Notes, parsed.Warnings...)
	}
}
