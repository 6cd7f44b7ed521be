package proc

import (
	"context"
	"path/filepath"
	"strings"
)

// OpenFiles holds the files in use that the process table does not show: mapped files, and those of virtual machines.
// It is empty unless HasMacTable is true.
type OpenFiles struct {
	listing string
}

// ListOpenFiles runs lsof if the process table needs it. That can take seconds, so it is for housekeeping.
func ListOpenFiles(ctx context.Context) (OpenFiles, error) {
	listing, err := listOpenFiles(ctx)
	return OpenFiles{listing}, err
}

// Touch reports whether anything would follow dir through a rename. The last element of dir must be a unique id.
// Only that id is looked for in lsof's list, which escapes some characters and may spell the rest in another way.
func (o OpenFiles) Touch(dir string) (bool, error) {
	table, err := Scan()
	if err != nil {
		return true, err
	}
	return table.touches(dir) || strings.Contains(o.listing, "/"+filepath.Base(dir)), nil
}
