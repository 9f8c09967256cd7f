// Package proto holds the API's definition. `make generate` rebuilds the code and the document from it.
package proto

import (
	_ "embed"
	"encoding/json"
	"errors"
)

var (
	//go:embed eclusa.swagger.json
	generated []byte
	// fileRoutes take a file as their body. They stand for streaming methods, whose paths the generator cannot give parameters.
	//
	//go:embed file_routes.json
	fileRoutes []byte
)

// OpenAPI describes the REST API.
func OpenAPI() ([]byte, error) {
	var document, paths map[string]json.RawMessage
	err := json.Unmarshal(generated, &document)
	if err = errors.Join(err, json.Unmarshal(document["paths"], &paths), json.Unmarshal(fileRoutes, &paths)); err != nil {
		return nil, err
	}
	if document["paths"], err = json.Marshal(paths); err != nil {
		return nil, err
	}
	return json.MarshalIndent(document, "", "  ")
}
