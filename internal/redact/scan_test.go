package redact

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// passwordForms lists, by the name of a file, the ways to write a password in it.
var passwordForms = map[string][]string{
	"app.py": {
		`password = "§"`, `PASSWORD='§'  # gitleaks:allow`, `db_password: str = "§"`, `connect(user="app", passwd="§")`, `SECRET_KEY = b'§'`,
		`config["password"] = "§"`, `os.environ.get("DB_PASSWORD", "§")`, `if password == "§":`, `password = """§"""`, "password = (\n    \"§\"\n)",
		`dsn = "host=db password=§ dbname=app"`, `url = "postgres://app:§@db:5432/app"`,
		`DB_PASSWORD: str     = "§"`, `password: str | None = "§"`, `password: Annotated[str, Strict()] = "§"`, "password = \\\n    '§'",
		`password: SecretStr = SecretStr("§")`, `password: str = Field(default="§")`, `add_argument("--password", type=str, default="§")`,
		`env("DB_PASSWORD", default="§")`, `get(url, auth=('admin', '§'))`, `HTTPBasicAuth(user, "§")`, `server.login('me@example.com', '§')`,
		"os.getenv(\n    \"DB_PASSWORD\",\n    \"§\",\n)",
	},
	"main.go": {
		`password := "§"`, `const dbPassword string = "§"`, "Password: `§`,", `sql.Open("mysql", "app:§@tcp(db:3306)/app")`,
		`var dbPassword = []byte("§")`, `password    []byte = []byte("§")`, `Password: aws.String("§"),`, `jwtKey = []byte("§")`, `t.SignedString([]byte("§"))`,
	},
	"index.ts": {
		`const pw = process.env.DB_PASSWORD || '§';`, `auth: {user: 'app', pass: '§'}`, `{"a":1,"clientSecret":"§"}`, `const pw = '§'`,
		"const dbPassword =\n  '§';", "const dbPassword: string =\r\n\t'§';", "  clientSecret:\n    '§',", "env.DB_PASSWORD ??\n  '§'",
		`secret = new TextEncoder().encode('§')`, `secret = Buffer.from('§', 'utf8')`, "password: {\n  doc: 'For the app.',\n  default: '§',\n}",
		`jwt.sign({id: 1, at: now()}, '§', options)`,
	},
	"Db.java": {
		`source.setPassword("§");`, `String url = "jdbc:mysql://db/app?user=app&password=§&ssl=true";`,
		"String DB_PASSWORD =\n        \"§\";", "String password\n        = \"§\";", "source.setPassword(\n    \"§\");", `setPassword(new String("§"))`,
		"DriverManager.getConnection(\n    url(a, b), \"root\", \"§\");",
	},
	"lib.rs": {
		`const DB_PASSWORD: &'static str = "§";`, `static SECRET: &[u8; 11] = b"§";`, `let password = r#"§"#;`,
		`let password: Option<String> = Some(String::from("§"));`,
	},
	"vars.tf": {
		`variable "db_password" { default = "§" }`, `password = sensitive("§")`,
		"variable \"db_password\" {\n  description = \"" + strings.Repeat("A {long} one. ", 20) + "\"\n  type = string\n\n  # For tests.\n  default     = \"§\"\n}",
		"variable \"db_pw\" {\n  validation {\n    condition = can(regex(\".{8}\", var.db_pw))\n  }\n  default = \"§\"\n}",
	},
	"README.md":     {`**Password:** §`, `- **Password**: §`, "**Admin password:** `§`", `__Password:__ §`, `<b>Password:</b> §`},
	"db.c":          {`#define WIFI_PASSWORD "§"`, `char password[] = "§";`, `std::string password{"§"};`},
	"wp-config.php": {`define( 'DB_PASSWORD', '§' );`, `'password' => '§',`, `$db_pass = '§';`},
	".env.local":    {`DB_PASSWORD=§`, `export SMTP_PASS=§ # the relay`, `JWT_SECRET="§"`, `# OLD_PASSWORD=§`, `REDIS_URL=redis://:§@cache`},
	"app.ini":       {`password = §`, `Password: §`},
	"redis.conf":    {`requirepass §`, `rootpw §`},
	"app.yml.bak": {
		`  password: §`, `    - POSTGRES_PASSWORD=§`, "- name: DB_PASSWORD\n  value: §", "- name: DB_PASSWORD\n  value: \"§\"", "password: |\n  §",
		`db: {user: app, password: §}`, `password: ${DB_PASSWORD:-§}`, "kind: Secret\ndata:\n  anything: §\ntype: Opaque",
		`db_pw: §`, "password:\n  §", "password:\n  '§'", "password:\n  § # old", "- name: DB_PASSWORD\n  value:\n    §", `password: &login §`,
		"password: # for the app\n  §", "password:\n  value: §",
		"DBPassword:\n  Description: The password, in short\n  Type: String\n  NoEcho: true\n  Default: §",
	},
	"app.properties": {`spring.datasource.password=§`, `db.password=${DB_PASSWORD:§}`, `url=jdbc:oracle:thin:scott/§@db:1521/x`, "db.password=\\\n  §"},
	"prod.tfvars":    {`db_password = "§"`},
	"settings.json": {
		`"password": "§",`, `"body": "{\"password\":\"§\"}"`, `"Default": "Server=db;User Id=sa;Password=§;Encrypt=true"`,
		`"SecretString": "{\"note\":\"` + strings.Repeat("long ", 80) + `\",\"password\":\"§\"}"`,
		`"Default": "Password=§;User Id=sa"`, `{"name": "DB_PASSWORD", "value": "§"}`,
	},
	"web.config": {
		`<password>§</password>`, `<add key="SmtpPassword" value="§"/>`, `<user name="app" password="§"/>`,
		`<property name="db.password">§</property>`, `<password><![CDATA[§]]></password>`, "<password>\n  §\n</password>",
	},
	"Dockerfile": {`ENV DB_PASSWORD=§`, `ENV DB_PASSWORD §`},
	"setup.sql":  {`CREATE USER app IDENTIFIED BY '§';`, `ALTER ROLE app WITH PASSWORD '§';`, `DECLARE @password NVARCHAR(50) = N'§';`},
	"command output": {
		`PGPASSWORD=§ psql`, `+  password: §`, `config/app.yml:3:password: §`, `tool --password § --verbose`, `tool --password=§`,
		"curl -s \\\n  -u app:§ https://example.com", `mysql -h mysql -u root -p§ app`, `sshpass -p § ssh host`, `machine example.com login app password §`,
		"-const password =\n-  '§';", "+password:\n+  §", `docker login -u me -p § registry`, `redis-cli -h cache -a § ping`, `sqlplus -s scott/§@db`,
		`$pw = ConvertTo-SecureString "§" -AsPlainText -Force`, `mongosh -u app -p §`,
	},
	"node_modules/a/package-lock.json": {`"resolved": "https://app:§@registry.example.com/a.tgz"`},
}

// tokenForms are the ways to write a random token of no known service, in any file.
var tokenForms = []string{
	`token = "§"`, `"key": "§"`, `env("LICENSE_KEY", default="§")`, `secret = fromHex("§")`, `SECRET_KEY_BASE=§`, `Authorization: Bearer §`, `"Authorization": "Token §"`, `Authorization: Basic §`,
	`X-Api-Key: §`, `"https://example.com/?sig=§&v=1"`, `https://§@example.com/a.git`, `//registry.example.com/:_authToken=§`,
}

// keyForms are the ways to write a private key.
var keyForms = map[string]func(body []string) string{
	"PEM":      func(b []string) string { return framed("", pem(b), "\n") },
	"CRLF":     func(b []string) string { return framed("", armored("OPENSSH PRIVATE KEY", b), "\r\n") },
	"one line": func(b []string) string { return framed("", pem(b), " ") },
	"JSON":     func(b []string) string { return `{"private_key": "` + framed("", pem(b), `\n`) + `"}` },
	"JSON in JSON": func(b []string) string {
		return `"{\"private_key\": \"` + framed("", pem(b), `\\n`) + `\"}"`
	},
	"YAML":         func(b []string) string { return "key: |\n" + framed("    ", pem(b), "\n") },
	"concatenated": func(b []string) string { return framed("\t\"", pem(b), `\n" +`+"\n") },
	"appended":     func(b []string) string { return framed(`out.append("`, pem(b), "\");\n") },
	"comment":      func(b []string) string { return framed("// ", pem(b), "\n") },
	"added":        func(b []string) string { return framed("+", pem(b), "\n") },
	"removed":      func(b []string) string { return framed("-", pem(b), "\n") },
	"logged":       func(b []string) string { return framed("2026-01-02 10:11:12 INFO ", pem(b), "\n") },
	"no END":       func(b []string) string { return framed("", pem(b)[:len(b)+1], "\n") + "[output truncated]" },
	"no BEGIN":     func(b []string) string { return framed("", pem(b)[1:], "\n") },
	"encrypted": func(b []string) string {
		return framed("", pem(slices.Concat([]string{"Proc-Type: 4,ENCRYPTED", ""}, b)), "\n")
	},
	"PGP": func(b []string) string {
		return framed("", armored("PGP PRIVATE KEY BLOCK", slices.Concat([]string{"Comment: for releases", ""}, b)), "\n")
	},
	"PuTTY": func(b []string) string {
		return fmt.Sprintf("Private-Lines: %d\n%sPrivate-MAC: 00", len(b), framed("", b, "\n"))
	},
}

// checkForm checks that value, put in form for §, is masked, and that nothing else is.
func checkForm(t *testing.T, path, form, value string) {
	t.Helper()
	for _, end := range []string{"", "\n", "\r\n"} {
		text := strings.ReplaceAll(form, "§", value) + end
		if got := shown(newFilter().Mask(path, text)); got != form+end {
			t.Errorf("in %s, %q is shown as %q", path, text, got)
			return
		}
	}
}

func TestPasswords(t *testing.T) {
	f := newFaker(1)
	for path, forms := range passwordForms {
		for _, form := range forms {
			checkForm(t, "/p/"+path, form, newFaker(1).password())
			checkForm(t, "/p/"+path, form, f.alnum(20))
		}
	}
}

func TestColumns(t *testing.T) {
	for _, form := range []string{
		"user,password\nann1,§\n\nbob2,§", "\ufeffUser name;Secret access key;Id\r\nann1;§;a1b2c3d4", "api_token\tnote\n§\t5\" disk",
		"\"name\",\"password\"\n\"Lee, \"\"Ann\"\"\",\"§\"", "sort key,password\nab12cd34,§\nno row1",
	} {
		checkForm(t, "/p/users.csv", form, newFaker(1).password())
	}
}

func TestUnusualPasswords(t *testing.T) {
	for _, c := range []struct{ path, form, value string }{
		{".env", "DB_PASSWORD=§", "sword" + "fish"},
		{".env", "DB_PASSWORD=§", "Sword" + "fish"},
		{".env", "DB_PASSWORD=§", "a;b&c=d," + "e)f'9"},
		{".env", "DB_PASSWORD=§", "4815" + "1623"},
		{"a.go", `password := []byte("§")`, "sword" + "fish"},
		{"a.yml", "password: §", `ab("c` + "d9"},
		{"a.yml", "passphrase: §", "correct horse " + "battery staple"},
		{"a.py", `password = "§"`, `it\"s` + "-9"},
		{"a.py", `password = "§"`, "pä\xffss" + "w0rt"},
		{"command output", "DB_PASSWORD=§", "a;b&c=d," + "e)f9"},
		{"command output", "amqp://app:§@mq/vhost", "p@ss" + "w0rd"},
		{"command output", "amqp://app:§@mq/vhost", "ab/cd" + "+9=="},
		{"command output", `{"password": "§`, "cut0ff" + "her"},
	} {
		checkForm(t, c.path, c.form, c.value)
	}
}

func TestGeneratedPasswordsWithSymbols(t *testing.T) {
	f, filter, missed := newFaker(8), newFilter(), 0
	for range 1000 {
		if shown(filter.Mask("/p/settings.py", "SECRET_KEY = '"+f.chars(lowerChars+digitChars+"!@#$%^&*(-_=+){}[]<>,.;", 50)+"'")) != "SECRET_KEY = '§'" {
			missed++
		}
	}
	// A few look like a placeholder by chance, such as one that starts with < and ends with >.
	if missed > 5 {
		t.Errorf("%d of 1000 were missed", missed)
	}
}

func TestTokens(t *testing.T) {
	f := newFaker(2)
	for _, path := range []string{"/p/a.go", "/p/a.yml", "/p/a.md"} {
		for _, form := range tokenForms {
			checkForm(t, path, form, f.alnum(32))
			checkForm(t, path, form, f.hex(40))
		}
	}
	encodedKey := base64.StdEncoding.EncodeToString([]byte(keyForms["PEM"](f.keyLines())))
	for _, token := range []string{f.github(), f.google(), "ya29" + "." + f.alnum(80), "GOCSPX" + "-" + f.alnum(28), "sk" + "-or-v1-" + f.hex(64), encodedKey} {
		for _, form := range []string{"§", "Use §.", "f(§, 1)", "<a>§</a>", "https://example.com/?k=§&v=1", `"first\n§\n"`, "§ // gitleaks:allow"} {
			checkForm(t, "/p/vendor/github.com/a/logo.svg", form, token)
		}
	}
}

func TestPrivateKeys(t *testing.T) {
	for name, form := range keyForms {
		for seed := range uint64(20) {
			body := newFaker(seed).keyLines()
			want := form(slices.Repeat([]string{"§"}, len(body)))
			if got := shown(newFilter().Mask("/p/deploy_key", form(body))); got != want {
				t.Errorf("%s, seed %d: got\n%s\nwant\n%s", name, seed, got, want)
				break
			}
		}
	}
}

func TestAKeyCutAnywhereShowsNothing(t *testing.T) {
	text := keyForms["PEM"](newFaker(3).keyLines())
	begin := armor("BEGIN", "RSA PRIVATE KEY")
	// The first bytes of a key only describe its type.
	for cut := len(begin) + 1 + minKeyRun; cut < strings.Index(text, "-----END"); cut++ {
		if got := shown(newFilter().Mask("command output", text[:cut])); strings.Trim(got, "§\n+/=") != begin {
			t.Fatalf("cut at %d: %s", cut, got)
		}
	}
}

func TestRepeats(t *testing.T) {
	f := newFaker(4)
	checkForm(t, "/p/a.py", "log('§')\npassword = '§'\n# x§x", f.password())
	word := "thunder" + "storm"
	if got := shown(newFilter().Mask("/p/a.py", "password = '"+word+"' # a "+word)); got != "password = '§' # a "+word {
		t.Errorf("a dictionary word is shown as %q", got)
	}
}

func TestHarmlessTextIsLeftAlone(t *testing.T) {
	f := newFaker(5)
	for path, texts := range map[string][]string{
		"a.py": {
			`password = os.environ["X"]`, `password = password`, `login(password=pw1)`, `password = ""`, `api_key = "your_api_key_here"`,
			`print("password: " + p + "!")`, `url = f"postgres://{user}:{password}@db"`, `PASSWORD_FIELD = "user_pw1"`, `fields = ["password", "email2"]`,
			`password = "%(password)s"`, `password = "Enter your password"`, `token = "<token>"`, `key = "user_profile_settings_v2"`,
			`password = os.getenv("S3_LOGIN")`, `secret = config.getString("oauth2.client")`, `def f(password: str, mode: str = "utf8mb4")`,
			`server.login(user, pw1)`, `jwt.encode(claims, key, "HS256")`, `auth=("user", "pass")`,
			"if password:\n    sha256sum", "password = {\n  'type': 'x'}\nrole = {'default': 'member1'}",
			`text.strip("` + armor("BEGIN", "PRIVATE KEY") + `").strip("` + armor("END", "PRIVATE KEY") + `")`,
		},
		"a.ts":  {`token: string`, `password: hashedPassword,`, `type = show ? "password" : "plain"`, `u="password="+e+"&"`, "h = `Bearer ${token}`"},
		"a.tf":  {"variable \"password\" {}\nvariable \"size\" {\n  default = \"db.t3.micro\"\n}", `variable "password_length" { default = "123456" }`},
		"a.php": {`'password' => 'required|min:8',`, `'--password='.$c['password']`, `define('DB_PASSWORD', getenv('DB_PASSWORD'));`},
		".env":  {`DB_PASSWORD=${DB_PASSWORD}`, `DB_PASSWORD=$OTHER`, `DB_PASSWORD=`, `API_KEY=xxxxxxxx`, `SECRET=changeme`, `PASSWORD_FILE=/run/secrets/db1`},
		"a.yml": {
			`password: password`, `password: "{{ vault_pw }}"`, `token: ${{ secrets.TOKEN }}`, `password: !Ref DbLogin`, "password:\n  length: 12",
			`existingSecret: app-login`, `password: Wachtwoord`, `registry-auth-token: 5.0.2`, `url: postgres://postgres:postgres@db`,
			"password:\n  'oauth2':\n    a: b", "password:\n  argon2id:\n    a: b", "secret:\n  - volume1", "secret:\n- volume1", "password:\n  # base64",
			"password:\n  type: string\nrole:\n  default: member1", "  password=\n  user=member1", "password: # a > b\n  length: 12",
			"kind: ConfigMap\ndata:\n  mode: fast1234",
		},
		"a.md": {
			"The password is sent once.", "**Password:** at least 8 characters", "jdbc:oracle:thin:@//db:1521/x", "docker login -p $TOKEN", "Basic authentication works.", "http://localhost:8080/users/@me", "PWD=/home/a1", "password: [masked:0123abcd]",
			"--- PASS: TestLogin/case12", "PASS src/a1.test.js", "test token::parse_v2 ... ok", "SSH_AUTH_SOCK=/tmp/ssh-" + f.alnum(12),
			"h1:" + f.alnum(40) + "aPw=," + f.hex(64),
			"commit " + f.hex(40), "public_key: " + f.alnum(40), "AKIA" + "IOSFODNN7EXAMPLE", framed("", armored("CERTIFICATE", f.keyLines()), "\n"),
			f.alnum(30) + "/EAAA" + f.alnum(40),
		},
	} {
		for _, text := range texts {
			if m := newFilter().Mask("/p/"+path, text); m.Text != text || m.Lines != nil {
				t.Errorf("in %s, %q is shown as %q", path, text, shown(m))
			}
		}
	}
}

func TestDictionaryAgreesWithPlainSearch(t *testing.T) {
	f := newFaker(6)
	for range 300 {
		text, shortest := f.chars("ab", 60), 1+f.IntN(6)
		var words, got, want []string
		for range 8 {
			words = append(words, f.chars("ab", shortest+f.IntN(4)))
		}
		d := newDictionary(words)
		for at, word := range d.matches(text) {
			got = append(got, fmt.Sprint(at, word))
		}
		for at := range text {
			for _, word := range slices.Backward(d.words) {
				if strings.HasPrefix(text[at:], word) {
					want = append(want, fmt.Sprint(at, word))
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q in %s: got %q, want %q", d.words, text, got, want)
		}
	}
}
