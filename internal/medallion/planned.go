package medallion

import (
	"crypto/sha256"
	"encoding/json"
	"sync"
)

// maxPlannedBytes bounds the SQL of the programs that are kept. Past it, they are all dropped.
const maxPlannedBytes = 16 << 20

var planned struct {
	sync.Mutex
	byDigest map[[sha256.Size]byte]Program
	bytes    int
}

// Planned is Compile before a run has read anything. Every step of a run asks for it, and compiling
// costs a hundred times what a digest does, so recent programs are shared: callers must not change one.
func Planned(spec Spec) (Program, error) {
	encoded, _ := json.Marshal(spec) // plain data always encodes
	digest := sha256.Sum256(encoded)
	planned.Lock()
	program, known := planned.byDigest[digest]
	planned.Unlock()
	if known {
		return program, nil
	}
	program, err := Compile(spec, nil)
	if err != nil {
		return Program{}, err
	}
	size := len(encoded)
	for _, node := range program.Nodes {
		size += len(node.SQL)
	}
	planned.Lock()
	defer planned.Unlock()
	if planned.byDigest == nil || planned.bytes > maxPlannedBytes {
		planned.byDigest, planned.bytes = map[[sha256.Size]byte]Program{}, 0
	}
	planned.byDigest[digest], planned.bytes = program, planned.bytes+size
	return program, nil
}
