package quote

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func secretsOf(t *testing.T, name, content string) Secrets {
	path := filepath.Join(t.TempDir(), name)
	assert.NilError(t, os.WriteFile(path, []byte(content), 0o600))
	files := []File{{Path: path, Size: int64(len(content))}, {Path: path + ".missing"}}
	s, err := SecretsIn(t.Context(), files, func(err error) { t.Error(err) })
	assert.NilError(t, err)
	return s
}

func end(t *testing.T, s Secrets, text string, limit int) string {
	quoted, err := s.End(t.Context(), strings.NewReader(text), limit)
	assert.NilError(t, err)
	return quoted
}

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m\r\nnext\r\n":      "| red\n| next\n",
		"a\x1b[201~\r/clear\u2028!ls\x03":       "| a\n| /clear\n| !ls\n",
		"\u009b201~\x1b\x1b[0m[201~":            "| [201~\n",
		"\x1b]0;títle\aa\x1b]0;never closed\nb": "| a\n| b\n",
		"see @.env and a@b":                     "| see \\@.env and a\\@b\n",
		"\xff\xe2\x1b[0mé\u202e\U000e0041\x00":  "| \ufffd\ufffdé\n",
		"2 @ 3 @\t@@ @\x1b[0mx @":               "| 2 @ 3 @\t\\@@ \\@x @\n",
		"\x1b[2J":                               "(empty)\n",
	} {
		byteByByte, err := Secrets{}.End(t.Context(), iotest.OneByteReader(strings.NewReader(text)), 256)
		assert.NilError(t, err)
		assert.Check(t, cmp.Equal(byteByByte, want))
		assert.Check(t, cmp.Equal(Secrets{}.Start(t.Context(), text, 256), want))
	}
	assert.Equal(t, Secrets{}.Line(t.Context(), "a\n/b @c\x1b[0m"), `a /b \@c`)
	assert.Equal(t, Secrets{}.Line(t.Context(), "a @ b@"), `a @ b\@`, "our own text may follow the last at sign")
}

func TestBlocksAreBounded(t *testing.T) {
	s := secretsOf(t, ".env", "KEY=abcd\n")
	mention := regexp.MustCompile(`[^\\]@\S`)
	for _, unit := range []string{"x", "@", "@ ", "\n.", "é", "\xff", "abcd ", "\x1b[0m@\r"} {
		for _, count := range []int{60, 127, 250, 20000} {
			text := "first" + strings.Repeat(unit, count) + "last"
			last, first := end(t, s, text, 256), s.Start(t.Context(), text, 256)
			assert.Check(t, strings.HasSuffix(last, "last\n") && strings.HasPrefix(first, "| first"), "%q", unit)
			assert.Check(t, len(s.Line(t.Context(), text)) <= lineSize)
			for _, quoted := range []string{last, first} {
				assert.Check(t, len(quoted) <= 256 && utf8.ValidString(quoted), "%q", quoted)
				assert.Check(t, !mention.MatchString(quoted), "%q", quoted)
				for line := range strings.Lines(quoted) {
					assert.Check(t, strings.HasPrefix(line, mark) || line == cutAtStart || line == cutAtEnd, "%q", line)
					assert.Check(t, !strings.ContainsFunc(line[:len(line)-1], unicode.IsControl), "%q", line)
				}
			}
		}
	}
}

func TestOneLineOf100MBNeedsLittleMemory(t *testing.T) {
	megabyte := strings.Repeat("x", 1<<20)
	var parts []io.Reader
	for range 100 {
		parts = append(parts, iotest.HalfReader(strings.NewReader(megabyte)))
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	quoted, err := Secrets{}.End(t.Context(), io.MultiReader(append(parts, strings.NewReader("FAIL"))...), LogSize)
	runtime.ReadMemStats(&after)
	assert.NilError(t, err)
	assert.Assert(t, len(quoted) <= LogSize && strings.HasSuffix(quoted, "xFAIL\n"))
	assert.Assert(t, after.TotalAlloc-before.TotalAlloc < 2<<20)
}

func TestValuesAreMasked(t *testing.T) {
	long := strings.Repeat("Zq", 100) + strings.Repeat("Yp", 100)
	for _, one := range []struct{ file, content, printed string }{
		{".env", "\ufeffA=first-value\r\nB=2\r\n", "first-value"},
		{".env", "\xff\xfeK\x00E\x00Y\x00=\x00w\x00i\x00d\x00e\x00", "wide"},
		{".env.local", "export A = 'two words # here' # why\n", "two words # here"},
		{".env", "A=unquoted words # why\n", "unquoted words"},
		{".env", "A=with#a-hash\n", "with#a-hash"},
		{".env", `A="say \"it\" twice"`, `say "it" twice`},
		{".env", "A=\"line one\r\nline number two\"\r\n", "line number two"},
		{".env", `A="line one\nline number two"`, "line number two"},
		{".env", "A=\"never closed\nB=the-next-one\nC=\"x\"\n", "the-next-one"},
		{".env", "DB_PASSWORD=tiger\n", "tiger"},
		{".env", "A=x7Gq2z\n", "x7Gq2z"},
		{".env", "URL=postgres://me:p%40ss@db/shop\n", "p@ss"},
		{".env", "URL=postgres://me:pa@ss@db/shop\n", "pa@ss"},
		{".env", "URLS=redis://:first@a,redis://:second@b\n", "second"},
		{".env", "URL=jdbc:x://db?user=me&password=tiger&ssl=1\n", "tiger"},
		{".env", "KEY=a+b/c=\n", "a%2Bb%2Fc%3D"},
		{".env", "A=" + long, long},
		{".env", "A=split-by-colour\n", "split\x1b[1;31m-by-\x1b[0mcolour"},
		{".env", "A=abcdefgh\nB=efghijkl\n", "abcdefghijkl"},
		{"keys.json", `{"n":1,"token":"tiger","other":"x"}`, "tiger"},
		{"local.yml", "service:\n  id: a rather long value\n", "a rather long value"},
		{".npmrc", "//registry.example/:_authToken=npm_abcDEF123456789xyz\n", "npm_abcDEF123456789xyz"},
		{"key.pem", "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF+/AS\n", "MIIEvQIBADANBgkqhkiG9w0BAQEF+/AS"},
		{"master.key", "opensesame\n", "opensesame"},
		{".env", "export DB_PASSWORD=tiger OTHER_TOKEN=lion\n", "tiger"},
		{".env", "export DB_PASSWORD=tiger OTHER_TOKEN=lion\n", "lion"},
		{".env", "DSN=\"host=db user=u password=Wa1rus dbname=d\"\n", "Wa1rus"},
		{".env", "DSN=Server=db;Pwd=Wa1rus;Port=1\n", "Wa1rus"},
		{".env", "API=https://api.example/v1?api_key=Gecko99&x=1\n", "Gecko99"},
		{"flow.yml", "db: {password: tiger, user: me}\n", "tiger"},
		{"block.yml", "db:\r\n  password: |-\r\n    first\r\n\r\n    a: tiger\r\n  user: me\r\n", "a: tiger"},
		{"list.yml", "token:\n  - 'tiger'\n", "tiger"},
		{"settings.xml", "<server><password>a&amp;tiger</password></server>\n", "a&tiger"},
		{".netrc", "machine a\r\nlogin b\r\npassword tiger\r\n", "tiger"},
		{".npmrc", "_auth=bWU6dGlnZXI=\n", "tiger"},
		{"keys.json", `{"token":"a\u0026b\u00e9"}`, "a&bé"},
		{"wide.yml", "\xff\xfek\x00e\x00y\x00:\x00w\x00i\x00d\x00e\x00", "wide"},
		{"store.bin", "\x00\x01only plain words in here\x00", "only plain words in here"},
		{"raw.key", "\x8f\x01\xfe\x33\xa0\x07\x99\xc4", "8f01fe33a00799c4"},
		{"cut.yml", strings.Repeat("\n", chunkSize-12) + "token: across-two-chunks\n", "across-two-chunks"},
		{"dev.db", strings.Repeat("\x00", chunkSize-12) + "annmade-up-1234-secretadmin", "made-up-1234-secret"},
	} {
		s := secretsOf(t, one.file, one.content)
		assert.Check(t, cmp.Equal(end(t, s, "<"+one.printed+">", 1024), "| <[masked]>\n"), one.printed)
	}
}

func TestTrivialValuesStay(t *testing.T) {
	s := secretsOf(t, ".env", "A=1\nUSE_AUTH=true\nPORT=3000\nTOKEN_TTL=3600\n"+
		"KEY=\nNODE_ENV=test\nHOST=localhost\nAPP=shop\n")
	const log = "1 test of shop failed at localhost:3000 after 3600 ms: got true"
	assert.Equal(t, end(t, s, log, 256), "| "+log+"\n")
}

func TestACutLeavesNoPartOfASecret(t *testing.T) {
	secret := strings.Repeat("QZ", 20) + strings.Repeat("JK", 20)
	s := secretsOf(t, ".env", "A="+secret)
	for n := range 200 {
		// Masking shrinks the text, so that the block reaches back to where the log was cut.
		quoted := end(t, s, strings.Repeat(secret+" ", 50)+strings.Repeat(".", n), 512)
		quoted += s.Start(t.Context(), strings.Repeat("\x00", MaxStart-margin-400+n)+strings.Repeat(secret+" ", 50), 512)
		assert.Assert(t, !strings.ContainsAny(quoted, "QZJK"), quoted)
	}
}

func TestADotenvFileThatCannotBeReadIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	assert.NilError(t, os.WriteFile(path, []byte(strings.Repeat("A=1\n", 1<<19)), 0o600))
	_, err := SecretsIn(t.Context(), []File{{Path: path}}, nil)
	assert.ErrorContains(t, err, "larger than 1 MB")
}
