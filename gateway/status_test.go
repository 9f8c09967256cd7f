package gateway

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"

	"github.com/eclusa-data/eclusa/internal/pipeline"
)

func TestARefusedRollbackNamesItsLossesInADetail(t *testing.T) {
	const losses = "Table orders is removed."
	refusal := faultStatus(&pipeline.IrreversibleError{Pipeline: "sales", Losses: losses})
	assert.Equal(t, codes.FailedPrecondition, refusal.Code())
	assert.Contains(t, refusal.Message(), losses)
	require.Len(t, refusal.Details(), 1)
	info := refusal.Details()[0].(*errdetails.ErrorInfo)
	assert.Equal(t, "IRREVERSIBLE", info.Reason)
	assert.Equal(t, losses, info.Metadata["losses"])
}
