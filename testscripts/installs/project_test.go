//go:build unix

package installs

import (
	"fmt"
	"strings"
)

// projectFiles are the scripts of the project. Like real tools, none of them deletes what an earlier run has left.
var projectFiles = map[string]string{
	".gitignore":    "node_modules/\ndist/\n*.gen.sh\n*.log\n",
	"notes/.keep":   "",
	"litter/.keep":  "",
	"tests/.keep":   "",
	"schema/.keep":  "",
	"needs/.keep":   "",
	"src/README.md": "Modules, and the code that is generated beside them.\n",

	// Like pnpm, it links files from a store, and first replaces those that have been damaged there.
	"install.sh": `set -e
mkdir -p ~/store node_modules
find ~/store -type f ! -perm 644 -exec rm -f {} +
for need in needs/*; do
	[ -e "$need" ] || continue
	name=${need#*/}
	read -r version <"$need"
	mkdir -p "node_modules/$name/lib"
	for file in index.sh lib/more.sh; do
		source=vendor/$name-$version/$file
		stored=~/store/$name-$version-${file#*/}
		cmp -s "$source" "$stored" || { rm -f "$stored"; cat "$source" >"$stored"; chmod 644 "$stored"; }
		ln -f "$stored" "node_modules/$name/$file"
	done
done
sh generate.sh
`,

	"generate.sh": `set -e
mkdir -p node_modules/.tools/empty
for schema in schema/*; do
	[ -e "$schema" ] || continue
	read -r version <"$schema"
	[ "$version" != malformed ]
	echo "version=$version" >"src/${schema#*/}.gen.sh"
done
cd node_modules/.tools
echo ../../schema/* >schemas
ln -f schemas schemas-again
printf '#!/bin/sh\nexec sh "%s/schemas"\n' "$(pwd -P)" >run
chmod 755 run
ln -sfn ../../src workspace
`,

	"test.sh": `mkdir -p dist
cp src/*.sh dist
status=0
mkdir dist/database || status=1
for test in tests/*.sh; do
	[ ! -e "$test" ] || sh -e "$test" || status=1
done
for litter in litter/*.sh; do
	[ ! -e "$litter" ] || sh "$litter"
done
exit $status
`,
}

// installer is a way to install the packages that the files in needs/ name.
type installer struct {
	command string
	// inputs is a value for setup.inputs.
	inputs string
	// pack turns the directories in vendor/ into what the installer reads. lock follows each change to needs/.
	pack, lock string
	// repairsModes is set if it notices a file of its store whose mode has changed.
	repairsModes bool
}

var shellInstaller = installer{command: "sh install.sh", inputs: "['needs/*']", repairsModes: true}

var pnpmInstaller = installer{
	command: "pnpm install --frozen-lockfile",
	inputs:  "['package.json', 'pnpm-lock.yaml']",
	pack:    `cd vendor; for package in *; do tar -czf "$package.tgz" "$package"; rm -r "$package"; done`,
	lock: `node -e 'const dependencies = {}
for (const name of fs.readdirSync("needs").filter(name => name != ".keep"))
	dependencies[name] = "file:vendor/" + name + "-" + fs.readFileSync("needs/" + name, "utf8").trim() + ".tgz"
fs.writeFileSync("package.json", JSON.stringify({scripts: {postinstall: "sh generate.sh"}, dependencies}))'
git diff --quiet package.json && [ -e pnpm-lock.yaml ] || pnpm install --lockfile-only --ignore-scripts`,
}

// part is a kind of thing that the project's tests use. In each path, %s stands for the name of one.
type part struct {
	names []string
	// source is the tracked file, and content what it holds for a version. A test loads the file built.
	source, content, built string
}

const versions = 3

var (
	dependency = part{[]string{"left", "right"}, "needs/%s", "%d", "node_modules/%s/index.sh"}
	schema     = part{[]string{"user", "order"}, "schema/%s", "%d", "src/%s.gen.sh"}
	module     = part{[]string{"cart", "price"}, "src/%s.sh", "version=%d", "dist/%s.sh"}
)

// change has two scripts. Without the one that updates the tests, the other usually breaks the project.
type change struct{ source, tests string }

func (c change) whole() string { return c.source + "; " + c.tests }

func (p part) set(name string, version int) change {
	return change{
		source: fmt.Sprintf("echo "+p.content+" >"+p.source, version, name),
		tests:  fmt.Sprintf("echo '. ./"+p.built+"; test $version = %d' >tests/%[1]s.sh", name, version),
	}
}

func (p part) update(h *history) change { return p.set(pick(h, p.names...), 1+h.random.IntN(versions)) }

func (p part) drop(h *history) change {
	name := pick(h, p.names...)
	return change{source: fmt.Sprintf("rm -f "+p.source, name), tests: "rm -f tests/" + name + ".sh"}
}

// breakInstall makes the generator fail. The whole change repairs the schema again.
func breakInstall(h *history) change {
	name := pick(h, schema.names...)
	return change{source: "echo malformed >schema/" + name, tests: schema.set(name, 1).whole()}
}

var changes = []func(*history) change{
	dependency.update, dependency.drop,
	schema.update, schema.update, schema.drop, breakInstall,
	module.update, module.update, module.update, module.drop, module.drop,
}

// startProject commits the packages that can be installed, and a project whose tests pass.
func (h *history) startProject() {
	for _, name := range dependency.names {
		for version := 1; version <= versions; version++ {
			dir := fmt.Sprintf("vendor/%s-%d/", name, version)
			h.Write(h.Repo, dir+"index.sh", fmt.Sprintf("name=%s version=%d\n", name, version))
			h.Write(h.Repo, dir+"lib/more.sh", fmt.Sprintf("# more of %s %d\n", name, version))
			h.Write(h.Repo, dir+"package.json", fmt.Sprintf(`{"name": %q, "version": "%d.0.0"}`, name, version))
		}
	}
	h.Sh(h.Repo, h.installer.pack)
	var script []string
	for _, p := range []part{dependency, schema, module} {
		for _, name := range p.names {
			if name == p.names[0] || h.oneIn(2) {
				script = append(script, p.set(name, 1).whole())
			}
		}
	}
	h.commit(h.Repo, strings.Join(script, "\n"))
}
