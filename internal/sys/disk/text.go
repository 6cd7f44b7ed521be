package disk

import (
	"bytes"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// MaxText is the largest settings file that is read.
const MaxText = 1 << 20

// ReadLimited reads a file that a person wrote, and refuses one over MaxText.
func ReadLimited(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fault.New(fault.BadConfig, "%s is not a regular file", path).Try("replace it with a text file, or remove it")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxText+1))
	if err != nil {
		return nil, err
	}
	return data, checkSize(path, data)
}

func checkSize(name string, data []byte) error {
	if len(data) > MaxText {
		return TooLarge(name)
	}
	return nil
}

// TooLarge returns the error for a file that is larger than MaxText.
func TooLarge(name string) error {
	return fault.New(fault.BadConfig, "%s is larger than 1 MB", name).Try("shorten it")
}

// ReadText reads a file that a person wrote, and returns it as UTF-8 with LF line ends. A missing file is empty.
func ReadText(path string) (string, error) {
	data, err := ReadLimited(path)
	if Absent(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return DecodeText(path, data)
}

// DecodeText converts a file's bytes to UTF-8 as its byte order mark says, and turns CRLF and CR into LF.
func DecodeText(name string, data []byte) (string, error) {
	if err := checkSize(name, data); err != nil {
		return "", err
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return "", fault.New(fault.BadConfig, "%s is not UTF-8 text", name).Try("save it as UTF-8")
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return string(bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))), nil
}

// Tail returns up to size bytes from the end of a file, or nothing if it cannot be read.
func Tail(path string, size int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	end, _ := file.Seek(0, io.SeekEnd)
	data, _ := io.ReadAll(io.NewSectionReader(file, max(end-size, 0), size))
	return string(data)
}
