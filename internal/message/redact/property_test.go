package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/internal/message/scan/scantest"
)

const punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ "

// A password is three runs of letters and digits, with one mark at each of the four places around them.
type password struct {
	text string
	runs []string
}

// newPassword draws a password that holds mark. Marks in illegal are left out.
func newPassword(r *rand.Rand, mark byte, illegal string) (p password) {
	draw := func(set string) string { return string(set[r.IntN(len(set))]) }
	marks := []string{"", draw(punctuation), draw(punctuation), ""}
	marks[r.IntN(len(marks))] = string(mark)
	for i, m := range marks {
		if !strings.ContainsAny(m, illegal) {
			p.text += m
		}
		if i < len(marks)-1 {
			run := []string{draw("GHJKLMNPQRSTVWXZ"), draw("ghjkmnpqrstvwxz"), draw("0123456789"), draw("GHJKLMNPQRSTVWXZ"), draw("ghjkmnpqrstvwxz")}
			r.Shuffle(len(run), func(i, j int) { run[i], run[j] = run[j], run[i] })
			p.runs = append(p.runs, strings.Join(run, ""))
			p.text += p.runs[i]
		}
	}
	p.text = strings.TrimSpace(p.text)
	return p
}

func asJSON(v any) string {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(b)
}

func parseError(address string) string {
	if _, err := url.Parse(address); err != nil {
		return err.Error()
	}
	return address
}

type object = map[string]any

type envVar struct {
	Name, Value string
	ValueFrom   *struct{}
}

// forms are the known places of a password. One that stands bare in a list of words cannot hold a space.
var forms = []struct {
	name, illegal string
	write         func(p string) string
}{
	{"URL", "", func(p string) string { return "dial postgres://app:" + p + "@db:5432/shop" }},
	{"URL without a port", "", func(p string) string { return "clone https://me@example.com:" + p + "@git.example.com/o/r" }},
	{"quoted URL", "", func(p string) string { return fmt.Sprintf("Get %q", "amqp://app:"+p+"@mq/") }},
	{"escaped URL", "", func(p string) string { return "redis://" + url.UserPassword("", p).String() + "@cache" }},
	{"url.Parse", "", func(p string) string { return parseError("postgres://app:" + p + "@db:5432/shop") }},
	{"url.Parse without a port", "", func(p string) string { return parseError("https://app:" + p + "@example.com/shop") }},
	{"MySQL DSN", "", func(p string) string { return "open app:" + p + "@tcp(db:3306)/shop" }},
	{"MySQL DSN without a protocol", "", func(p string) string { return "cannot connect: root:" + p + "@(db:3306)/shop" }},
	{"query", "", func(p string) string { return `Get "https://h/?a=1&token=` + url.QueryEscape(p) + `&b=2"` }},
	{"after a tab", " ", func(p string) string { return "bad password:\t" + p }},
	{"before its flag", "", func(p string) string { return fmt.Sprintf("invalid value %q for flag -password", p) }},
	{"header", "", func(p string) string { return fmt.Sprintf("invalid header field value %q for key X-Auth-Key", p+"\n") }},
	{"validation", "", func(p string) string { return fmt.Sprintf(`Secret "db" is invalid: data[url]: Invalid value: %q`, p) }},
	{"libpq", " ", func(p string) string { return "host=db password=" + p + " sslmode=off" }},
	{"quoted libpq", "", func(p string) string {
		return "host=db password='" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(p) + "' sslmode=off"
	}},
	{"connection string", ";", func(p string) string { return "Server=db;Password=" + p + ";User Id=app" }},
	{"after a colon", " ", func(p string) string { return "login with password: " + p }},
	{"YAML", " ", func(p string) string { return "db:\n  password: " + p + "\n  user: app\n" }},
	{"JSON", "", func(p string) string { return asJSON(object{"password": p, "user": "app"}) }},
	{"JSON list", "", func(p string) string { return asJSON(object{"password": []string{p}}) }},
	{"escaped JSON", "", func(p string) string { return strconv.Quote(asJSON(object{"password": p})) }},
	{"twice escaped JSON", "", func(p string) string { return strconv.Quote(asJSON(asJSON(object{"token": p}))) }},
	{"Go map", " ", func(p string) string { return fmt.Sprint(object{"password": p, "user": "app"}) }},
	{"Go struct", " ", func(p string) string { return fmt.Sprintf("%+v", struct{ User, Password string }{"app", p}) }},
	{"Go syntax", "", func(p string) string { return fmt.Sprintf("%#v", struct{ User, Password string }{"app", p}) }},
	{"XML", "", func(p string) string { return "<password>" + html.EscapeString(p) + "</password>" }},
	{"SQL", "", func(p string) string { return "CREATE ROLE app PASSWORD '" + strings.ReplaceAll(p, "'", "''") + "'" }},
	{"SQL in lower case", "", func(p string) string {
		return "create user app identified by '" + strings.ReplaceAll(p, "'", "''") + "'"
	}},
	{"quoted SQL", "", func(p string) string {
		return strconv.Quote("ALTER USER app IDENTIFIED BY '" + strings.ReplaceAll(p, "'", "''") + "'")
	}},
	{"flag", " ", func(p string) string { return "psql --password " + p + " --host db" }},
	{"flag with =", " ", func(p string) string { return "psql --password=" + p + " --host db" }},
	{"flag with = in a quoted list", "", func(p string) string { return fmt.Sprintf("%q", []string{"psql", "--password=" + p, "shop"}) }},
	{"flag in a list", " ", func(p string) string { return fmt.Sprint([]string{"redis-cli", "-a", p}) }},
	{"flag in a quoted list", "", func(p string) string { return fmt.Sprintf("%q", []string{"psql", "--password", p}) }},
	{"flag in Go syntax", "", func(p string) string { return fmt.Sprintf("%#v", []string{"docker", "login", "-p", p}) }},
	{"flag in JSON", "", func(p string) string { return asJSON([]string{"mysql", "-p" + p, "shop"}) }},
	{"flag in indented JSON", "", func(p string) string { return "[\n  \"--password\",\n  " + asJSON(p) + "\n]" }},
	{"numbered arguments", " ", func(p string) string { return "1: --password 2: " + p + " 3: shop" }},
	{"arguments with sizes", "", func(p string) string { return "1: --token (7 bytes)\n  2: " + p + " (18 bytes)" }},
	{"indexed arguments", "", func(p string) string { return fmt.Sprintf(`argv[1]="--password" argv[2]=%q`, p) }},
	{"indexed short flag", " ", func(p string) string { return "arg[0]: redis-cli arg[1]: -a arg[2]: " + p }},
	{"arguments as YAML", `"'`, func(p string) string { return "args:\n  - --api-key\n  - " + p + "\n  - shop" }},
	{"arguments between commas", " ", func(p string) string { return "[psql, --password, " + p + ", shop]" }},
	{"arguments between NULs", " ", func(p string) string { return "psql\x00--password\x00" + p }},
	{"arguments in brackets", " ", func(p string) string { return "[psql] [--password] [" + p + "]" }},
	{"joined flag", " ", func(p string) string { return "mysql -uroot -p" + p + " shop" }},
	{"curl", " ", func(p string) string { return "curl -u app:" + p + " https://h" }},
	{"Secret as JSON", "", func(p string) string { return asJSON(object{"kind": "Secret", "data": object{"a": p, "b": p}}) }},
	{"Secret as escaped JSON", "", func(p string) string { return strconv.Quote(asJSON(object{"stringData": object{"a": p, "b": p}})) }},
	{"Secret with other types", "", func(p string) string {
		return asJSON(object{"stringData": object{"a": 1, "b": []any{object{"c": p}, p}, "d": p}})
	}},
	{"Secret as a Go map", "", func(p string) string {
		return fmt.Sprint(object{"kind": "Secret", "stringData": object{"a": p, "b": p}})
	}},
	{"Secret in Go syntax", "", func(p string) string {
		return fmt.Sprintf("%#v", object{"kind": "Secret", "data": object{"a": p, "b": p}})
	}},
	{"Secret as YAML", "", func(p string) string { return "kind: Secret\nstringData:\n  a: " + p + "\ntype: Opaque\n" }},
	{"env as JSON", "", func(p string) string { return asJSON([]object{{"name": "DB_PASSWORD", "value": p}}) }},
	{"env as escaped JSON", "", func(p string) string { return strconv.Quote(asJSON([]object{{"name": "API_KEY", "value": p}})) }},
	{"env as a Go map", " ", func(p string) string { return fmt.Sprint([]object{{"name": "JWT_SECRET", "value": p}}) }},
	{"env as a Go map in Go syntax", "", func(p string) string { return fmt.Sprintf("%#v", []object{{"name": "JWT_SECRET", "value": p}}) }},
	{"env as a struct", "", func(p string) string { return fmt.Sprint([]envVar{{Name: "TOKEN", Value: p}}) }},
	{"env with field names", " ", func(p string) string { return fmt.Sprintf("%+v", []envVar{{Name: "TOKEN", Value: p}}) }},
	{"env in Go syntax", "", func(p string) string { return fmt.Sprintf("%#v", []envVar{{Name: "TOKEN", Value: p}}) }},
}

func TestNoGeneratedPasswordSurvives(t *testing.T) {
	const rounds, cause = 8, ": connection refused"
	for _, form := range forms {
		t.Run(form.name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			for i := range rounds * len(punctuation) {
				p := newPassword(r, punctuation[i%len(punctuation)], form.illegal)
				in := form.write(p.text) + cause
				out := Message(in)
				for _, run := range p.runs {
					require.NotContains(t, out, run, "in %s", in)
				}
				require.True(t, strings.HasSuffix(out, cause), "%s\nlost its cause: %s", in, out)
			}
		})
	}
}

// A decoder quotes the bytes around a fault, so its excerpt can start and end anywhere.
func TestNoExcerptOfASecretShowsAValue(t *testing.T) {
	document := asJSON(object{"stringData": object{"a": "QQQ, QQ", "b": 777777, "c": []any{"QQ", 77}, "d": object{"e": "Q|Q"}}})
	for from := range document {
		for to := from + 1; to <= len(document); to += 3 {
			out := Message("v1.Secret.StringData: error found in #10 byte of ...|" + document[from:to] + "|...: refused")
			require.False(t, strings.ContainsAny(out, "Q7"), out)
			require.True(t, strings.HasSuffix(out, "|...: refused"), out)
		}
	}
}

func TestNoNamedSecretSurvives(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 4 * len(punctuation) {
		p := newPassword(r, punctuation[i%len(punctuation)], "")
		secret := p.text + "é"
		for _, in := range []string{
			secret, asJSON(secret), strconv.Quote(asJSON(secret)), strconv.QuoteToASCII(secret), url.QueryEscape(secret), url.PathEscape(secret),
			url.UserPassword("app", secret).String(), html.EscapeString(secret), parseError("postgres://app:" + secret + "@db/shop"),
		} {
			out := Secrets(Values(in, []string{secret}))
			for _, run := range p.runs {
				require.NotContains(t, out, run, "in %s", in)
			}
		}
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			require.Equal(t, "a "+Mask+" b", Values("a "+encoding.EncodeToString([]byte(secret))+" b", []string{secret}))
			for _, user := range []string{"a:", "ab:", "abc:"} {
				out := Values(encoding.EncodeToString([]byte(user+secret+"\n")), []string{secret})
				require.Less(t, len(out), len(Mask)+12, out)
			}
		}
	}
}

func TestNamedSecrets(t *testing.T) {
	assert.Equal(t, "x [redacted] y", Values("x abcdef y", []string{"abcd", "cdef", "", " "}), "values that overlap")
	assert.Equal(t, "[redacted] [redacted]", Values("[redacted] act", []string{"act"}), "a mask stays whole")
	assert.Equal(t, `parse "http://app:[redacted]": invalid port ":[redacted]" after host`, Values(parseError("http://app:abc#d@h"), []string{"abc#d"}))
}

func TestLongSecretsGoWhole(t *testing.T) {
	long := strings.Repeat("Zq8vLm2xTw4kZq8v", 400)
	lines := strings.Repeat(long[:64]+"\n", 100)
	for _, example := range []string{
		`{"token":"«` + long + `»","a":1}`, "token=«" + long + "» a", "token='«" + long + "»' a", "«ghp_" + long + "» a", "<token>«" + long + "»</token>",
		`{"data":{"a":"«` + long + `»","b":"«` + long + `»"},"kind":"Secret"}`, "map[data:map[a:«" + long + "» b:«x»] kind:Secret]",
		"key «-----BEGIN PRIVATE KEY-----\n" + lines + "ab==\n-----END PRIVATE KEY-----» is weak", "«eyJ" + long + "." + long + "» a",
		"redis-cli " + strings.Repeat("web-0.web.shop.svc:6379 ", 100) + "-a «abc» ping", "Authorization: Bearer «" + long + "» a",
	} {
		assert.Equal(t, masked(example), Message(scantest.Unmark(example)))
	}
}

func TestASecretGoesWhereverItIsRepeated(t *testing.T) {
	assert.Equal(t, "password=[redacted]: no user has [redacted]", Message("password=Zq8vLm2xT: no user has Zq8vLm2xT"))
	assert.Equal(t, "postgres://postgres:[redacted]@db", Message("postgres://postgres:postgres@db"))
}

func TestAnExcerptGoesIfAWiderOneShowsASecret(t *testing.T) {
	const example = `v1.Shop.Spec: error found in #10 byte of ...|«sword":"hunt»|..., bigger context ...|{"password":"«hunter2»"}|...`
	assert.Equal(t, masked(example), Message(scantest.Unmark(example)))
}

func TestOrdinaryTextCostsNoAllocation(t *testing.T) {
	for _, m := range ordinaryMessages {
		assert.Equal(t, m.text, Message(m.text))
		assert.Zero(t, testing.AllocsPerRun(10, func() { Message(m.text) }), m.name)
	}
}
