//go:build !linux

package disk

import "errors"

// watchOpens needs privileges on this system.
func watchOpens(string, []string) (stop func() Reads, _ error) { return nil, errors.ErrUnsupported }
