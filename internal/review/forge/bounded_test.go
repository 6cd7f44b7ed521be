package forge

import (
	"encoding/json"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
)

func TestACutStringLeavesValidJSON(t *testing.T) {
	for _, unit := range []string{`x`, `\"`, `\\`, `\u001b`, `\ud83d\ude00`, `é`} {
		for _, start := range []string{"", "x"} {
			var answer boundedJSON
			_, err := answer.Write([]byte(`["` + start + strings.Repeat(unit, 4*longestString) + `", "next"]`))
			assert.NilError(t, err)
			var texts []string
			assert.NilError(t, json.Unmarshal(answer.kept, &texts), unit)
			assert.Assert(t, len(texts[0]) > quote.MaxStart && len(texts[0]) < 3*longestString, unit)
			assert.Equal(t, texts[1], "next")
		}
	}
}

func TestAHugeAnswerIsRefused(t *testing.T) {
	_, err := new(boundedJSON).Write([]byte(strings.Repeat(`"a",`, largestAnswer/4+1)))
	assert.ErrorIs(t, err, errTooLarge)
}
