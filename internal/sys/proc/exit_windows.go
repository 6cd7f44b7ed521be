package proc

import (
	"context"
	"errors"
)

// AwaitExit is not supported on Windows.
func AwaitExit(context.Context, []ID) error { return errors.ErrUnsupported }
