package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/eclusa-data/eclusa/internal/carol"
	"github.com/eclusa-data/eclusa/internal/project"
)

// importReport is what `eclusa import carol --json` prints.
type importReport struct {
	Dir            string   `json:"dir"`
	Stagings       int      `json:"stagings"`
	Models         int      `json:"dataModels"`
	Pipelines      int      `json:"pipelines"`
	NotCarriedOver []string `json:"notCarriedOver"`
}

func (a *app) importCommand() *cobra.Command {
	const use = "carol DIR [PROJECT]"
	return group("import", "Make a project from another platform's exports", &cobra.Command{
		Use: use, Short: "Turn Carol's staging schemas, model snapshots and manifest into a project, in DIR or in another folder", Args: argumentsOf(use),
		RunE: func(_ *cobra.Command, args []string) error { return a.importCarol(args[0], args[len(args)-1]) },
	})
}

func (a *app) importCarol(from, to string) error {
	source, err := os.Stat(from)
	if err != nil || !source.IsDir() {
		return fmt.Errorf("%s is not a folder: name the one that holds Carol's exports", from)
	}
	p, err := carol.Import(os.DirFS(from))
	if err != nil {
		for _, note := range p.Notes {
			a.notef("%s", note)
		}
		return fmt.Errorf("%s: %w", from, err)
	}
	definition, err := p.Definition()
	if err != nil {
		return err
	}
	files := []newFile{textFile(project.FileName, string(definition))}
	if target, err := os.Stat(to); err != nil || !os.SameFile(source, target) {
		for _, f := range p.Files {
			files = append(files, textFile(f.Path, f.Text))
		}
	}
	if _, err := writeNewFiles(to, files); err != nil {
		return err
	}
	report := importReport{Dir: to, Stagings: len(p.Stagings), Models: len(p.Models), Pipelines: len(p.Pipelines), NotCarriedOver: append([]string{}, p.Notes...)}
	if a.json {
		return a.printJSON(report)
	}
	a.sayf("Wrote %s, with %s, %s and %s", filepath.Join(to, project.FileName),
		english.Plural(report.Stagings, "staging table", ""), english.Plural(report.Models, "data model", ""), english.Plural(report.Pipelines, "pipeline", ""))
	if len(p.Notes) > 0 {
		a.sayf("Not carried over:")
	}
	for _, note := range p.Notes {
		a.sayf("  - %s", note)
	}
	a.sayf("Apply it with: eclusa apply %s", to)
	return nil
}
