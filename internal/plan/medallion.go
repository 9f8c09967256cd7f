package plan

import (
	"github.com/eclusa-data/eclusa/internal/manifest"
	"github.com/eclusa-data/eclusa/internal/medallion"
)

// OfMedallion makes a medallion pipeline's definition.
func OfMedallion(spec medallion.Spec) Definition {
	return Definition{
		Entry:   manifest.Pipeline{Name: spec.Name, Description: spec.Description, Cron: spec.Cron, TimeZone: spec.TimeZone},
		Scripts: map[string]string{}, Medallion: &spec,
	}
}

func compileMedallion(d Definition) Plan {
	compiled := Plan{Medallion: d.Medallion}
	program, _ := medallion.Planned(*d.Medallion) // only what compiles is stored
	for i, node := range program.Nodes {
		step := Step{Output: node.Name, Node: &program.Nodes[i], Functions: d.Functions, MaxBytesBilled: d.Medallion.MaxBytesBilled}
		if node.SQL != "" {
			step.Script = manifest.Script{Path: node.Name + ".sql", Text: node.SQL}
		}
		compiled.Steps = append(compiled.Steps, step)
	}
	return compiled
}
