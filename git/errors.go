package git

import (
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// ErrorCode returns the code of an error from any package of this module, such as "refused" or
// "not-found". The codes are those that --json prints. It returns "" for nil, and "failed" for
// an error that has no other.
func ErrorCode(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, ErrNoRepository):
		return string(fault.NoRepository)
	}
	return string(fault.From(err).Code)
}
