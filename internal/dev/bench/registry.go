package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
)

const (
	filesPerPackage = 40
	packageVersion  = "1.0.0"
)

// manifest is a package.json. The registry adds dist.
type manifest struct {
	Name         string            `json:"name"`
	Version      string            `json:"version"`
	Bin          string            `json:"bin,omitempty"`
	Dependencies map[string]string `json:"dependencies,omitempty"`
	Dist         *dist             `json:"dist,omitempty"`
}

type dist struct {
	Tarball   string `json:"tarball"`
	Integrity string `json:"integrity"`
}

func packageName(number int) string { return fmt.Sprint("package-", number) }

func (l *lab) encode(m manifest) string {
	data, err := json.Marshal(m)
	l.check(err)
	return string(data)
}

// serveRegistry makes a loopback server the lab's only npm registry. Its first package depends on all the others,
// by way of a binary tree, and one package in 25 has a program.
func (l *lab) serveRegistry(packages int) *httptest.Server {
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	serve := func(path string, body []byte) {
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
	}
	for number := range packages {
		m := manifest{Name: packageName(number), Version: packageVersion, Dependencies: map[string]string{}}
		for child := 2*number + 1; child <= 2*number+2 && child < packages; child++ {
			m.Dependencies[packageName(child)] = packageVersion
		}
		if number%25 == 0 {
			m.Bin = "lib/0/1.js"
		}
		tarball := l.pack(m)
		path := fmt.Sprintf("/%s/-/%[1]s-%s.tgz", m.Name, m.Version)
		sum := sha512.Sum512(tarball)
		m.Dist = &dist{server.URL + path, "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
		serve(path, tarball)
		serve("/"+m.Name, fmt.Appendf(nil, `{"name": %q, "dist-tags": {"latest": %q}, "versions": {%[2]q: %s}}`, m.Name, m.Version, l.encode(m)))
	}
	l.env = slices.DeleteFunc(l.env, func(pair string) bool {
		name, _, _ := strings.Cut(strings.ToLower(pair), "=")
		return strings.Contains(name, "npm_") || strings.HasSuffix(name, "_proxy")
	})
	l.write(l.path("home/.npmrc"), "registry="+server.URL+"\nupdate-notifier=false\n")
	return server
}

// pack makes a package's tarball. No two files are alike, since a store would keep only one of them.
func (l *lab) pack(m manifest) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	add := func(name, content string) {
		l.check(archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))}))
		_, err := archive.Write([]byte(content))
		l.check(err)
	}
	add("package.json", l.encode(m))
	for file := 1; file < filesPerPackage; file++ {
		line := fmt.Sprintf("exports.value = require(%q).compute(%d);\n", m.Name, file)
		add(fmt.Sprintf("lib/%d/%d.js", file/10, file), "#!/usr/bin/env node\n"+strings.Repeat(line, 4*file))
	}
	l.check(archive.Close())
	l.check(zipped.Close())
	return packed.Bytes()
}
