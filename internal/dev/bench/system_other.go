//go:build !linux

package main

import (
	"errors"
	"os/exec"
	"time"
)

var errNeedsLinux = errors.New("the benchmark needs Linux, where it can wait for detached processes and count their work")

func adoptOrphans() error                        { return errNeedsLinux }
func awaitOrphans() time.Duration                { return 0 }
func trace(*exec.Cmd, string, *footprint) error  { return errNeedsLinux }
func listedDuring([]string, func()) (int, error) { return 0, errNeedsLinux }
func (f *footprint) notePeak(int, string)        {}
