package redact

import (
	"strings"

	"github.com/condkit/condkit/internal/message/scan/scantest"
)

var examples = withTokens(scantest.Examples{
	"password in a URL": {
		Matches: []string{
			"bad value mongodb+srv://app:«FAKEPASS»@db.example.com:27017 for connection.uri",
			"redis://:«FAKE»@cache failed for me@example.com",
			`Get "https://u:«p@ss/w0rd»@host.example/a@b": EOF`,
			"postgres://u:«a»@h1,postgres://v:«b»@h2",
			"dial postgres://me@example.com:«a #b?»@db:5432/shop failed",
			"dial postgres://app:«12/34»@db/shop failed",
			"clone https://x-access-token:«abc»@git.example.com/o/r",
			`{"url":"https:\/\/u:«abc»@h\/","by":"a@example.com"}`,
		},
		Ignores: []string{
			`Get "https://192.0.2.1:443/api?timeout=32s&user=a@b.c": EOF`,
			"https://quay.example:5000/app@sha256:abcd and docker://nginx:1.25@sha256:abcd",
			"git@example.com:org/repo.git, https://[::1]:6443/healthz, ssh://git@example.com:22/r for a@b.c",
			"https://example.com: no account for me@example.com",
			"dial postgres://db:5432 failed for me@example.com",
			"postgres://db:5432/shop?user=me@example.com",
		},
	},
	"token as the user of a URL": {
		Matches: []string{"clone https://«0123456789abcdef0123»@git.example.com/o/r.git", `parse "https://«0123456789abcdef0123»\n@h": invalid control character`},
		Ignores: []string{"ssh://deployment-robot-account@example.com/r"},
	},
	"password in a MySQL DSN": {
		Matches: []string{
			"open app:«FAKE(PA:SS»@tcp(db:3306)/x",
			"cannot connect to mysql: root:«example-pass$5»@(db:4000)/mysql?charset=utf8, err: no such host",
			`dsn="app:«abc»@/shop"`,
			"open app:«two words»@unix(/run/db.sock)/x",
		},
		Ignores: []string{"open app@tcp(db:3306)/x: refused", "dial db:3306 as app@tcp(db:3306)/x"},
	},
	"password before a host, without a scheme": {
		Matches: []string{
			"dial tcp: address app:«letmein»@db:5432: too many colons in address",
			"lookup app:«Zq8vLm2xT»@db: no such host",
			"jdbc:oracle:thin:scott/«tiger»@//db:1521/shop",
			"sqlplus scott/«Zq8vLm2xT»@orcl",
		},
		Ignores: []string{
			"serviceAccount:ci-7f3a9c01d2@shop.iam.gserviceaccount.com and user:me@example.com",
			"pull nginx:1.25@sha256:abcd at refs/heads/main@sha1:abcd, example.com/x/mod@v1.2.3",
			"principal HTTP/web1.example.com@EXAMPLE.COM",
		},
	},
	"start of a password, in a URL that the parser cut at #": {
		Matches: []string{`parse "postgres://app:«Zq8v/Lm2xT»": invalid port ":«Zq8v»" after host`},
		Ignores: []string{`parse "http://db:8080/%zz": invalid URL escape "%zz"`, `parse "postgres://db:${PORT}/shop": invalid port ":${PORT}" after host`},
	},
	"part of a password, quoted by the URL parser": {
		Matches: []string{
			`parse "postgres://app:«abc/def»@db/shop": invalid port ":«abc»" after host`,
			`parse "postgres://app:«ab%zzc»@db/shop": invalid URL escape "«%zz»"`,
			`bad address: invalid port ":«Zq8vLm2xT»" after host`,
		},
		Ignores: []string{`parse "http://example.com:http/x": invalid port ":http" after host`, `parse "redis://me@db:63x9": invalid port ":63x9" after host`},
	},
	"part of a password, quoted by a DSN parser": {
		Matches: []string{`missing "=" after "«Lm2xT!»" in connection info string`, "default addr for network 'app:«Zq8vLm»' unknown"},
		Ignores: []string{`missing "=" after "sslmode" in connection info string`},
	},
	"query parameter": {
		Matches: []string{
			"https://h/p?X-Amz-Credential=«x%2Fy»&X-Amz-Signature=«abc»&X-Amz-Expires=60",
			"https://a.blob.example/c?sv=2020&sig=«a%2Bb» failed",
			`https://h/?a=1\u0026sig=«abc»`,
			"https://h/?api_key=«abc»&key=«def»&client_secret=«ghi»",
		},
		Ignores: []string{"taint key=value, code=403", "https://h/?sortkey=name&zipcode=1"},
	},
	"path of a webhook": {
		Matches: []string{
			"post https://hooks.slack.com/services/«T0/B0/x» failed",
			`Post "https://discord.com/api/webhooks/1234/«FAKE-fake»": EOF`,
			"https://shop.webhook.office.com/webhookb2/«1a@2b/IncomingWebhook/3c/4d»",
		},
		Ignores: []string{"lookup hooks.slack.com: no such host", "https://discord.com/api/v10/channels/1"},
	},
	"Telegram bot token": {
		Matches: []string{`Post "https://api.telegram.org/bot123456789:«FAKEfakeFAKEfake0»/sendMessage": EOF`, "bot 123456789:«AAFAKEfakeFAKEfake»"},
		Ignores: []string{"pull example.com/bot2:latest"},
	},
	"token after a known segment of a path": {
		Matches: []string{
			`Post "https://chat.example.com/hooks/«xk29flq7zr4tb8wnxk29flq7zr»": EOF`,
			"https://events.example.com/integration/«0123456789abcdef0123456789abcdef»/enqueue",
			"https://logs.example.com/v1/input/«0123456789abcdef0123456789abcdef»",
		},
		Ignores: []string{"https://example.com/webhook/validate-apps-v1-deployment", "/var/run/tokens/0123456789abcdef0123456789abcdef"},
	},
	"name=value": {
		Matches: []string{
			`Get "https://h/p?a=1&token=«abc»&b=2": timeout`,
			"host=db password=«hun'ter&2» sslmode=off",
			"host=db password='«a \\' b»' sslmode=off",
			"Server=db;Password=«a,b»;User=x",
			"AccountName=a;AccountKey=«YWJj+/==»;EndpointSuffix=core",
			"AWS_SECRET_ACCESS_KEY=«wJalr/K7MDENG» DB_PASS=«letmein» JWT_SECRET=«Zq8vLm2xT»",
			`["A=1","PGPASSWORD=«x»","B=2"]`,
			`{password => "«x»"}`,
			"bindPW=«letmein» client_assertion=«Zq8vLm2xT» --certificate-key=«Zq8vLm2xT»",
		},
		Ignores: []string{
			"automountServiceAccountToken=false, secret=my-secret, bypass=1, PWD=/home/app, TLS_SECRET=web-tls",
			"--token=/var/run/secrets/token password=<nil> password=${DB_PASSWORD}",
			`Get "https://h/?token=": EOF`,
		},
	},
	"password with spaces or braces in a connection string": {
		Matches: []string{"Server=db;Password=«two words»;User Id=x", "Driver=x;PWD=«{a;b=c d}»"},
		Ignores: []string{"Server=db;Password=;User Id=x"},
	},
	`"name": value`: {
		Matches: []string{
			`{"password":"«a \" b»","user":"x","auth":"«abc»"}`,
			`body: "{\"access_token\":\"«a\\\"b\\\\»\",\"x\":1}"`,
			`bad request {"password":["«abc»"]}`,
			`{'db.password': '«abc»'}`,
		},
		Ignores: []string{
			`secrets "api-token": not found`,
			`Post "https://example.com/token": "invalid_grant"`,
			`{"password":{"secretKeyRef":{"key":"password"}},"token":null,"imagePullSecret":"registry"}`,
		},
	},
	"name: value": {
		Matches: []string{
			"password: «hunter2»",
			"bad config password:\t«hunter2»",
			"login with password: «Zq8vLm2xT»: access denied",
			`{"error_description":"Token: '«FAKETOKEN123»' not found"}`,
			"{User:app Password:«letmein»} map[token:«abc»] map[password:[«88 107»]]",
			"db:\n  password: «letmein»\n  user: app",
			"X-Api-Key: «11111111-aaaa-4111-8111-11111111111b», token: «abcdef.0123456789abcdef», password: «Admin@123»",
		},
		Ignores: []string{
			`get secret: "db-password" not found`,
			"failed to get token: oauth2: cannot fetch token: 401 Unauthorized",
			"failed to read password: permission denied",
			"failed to get token: PERMISSION_DENIED on project shop",
			"token: AADSTS7000215: Invalid client secret; token: InvalidClientTokenId; password: ORA-01017; token: EC2RoleRequestError; token: S3Error403",
			"cannot read token: /var/run/secrets/tokens/vault-token does not exist",
			`missing secret for token: shop/registry-v2, password: db-credentials-2, token: default-token-x7k2p, token: "api-login" not found`,
			"cannot pull with token: quay.example/shop/web:1a2b3c4d5e, pull quay.example/shop/token:v1.2.3",
			`cannot fetch token: {"error":"invalid_grant"}; token: status=401; token: 192.0.2.1:443 refused; unexpected token: '}'`,
			`token: /token1, token: 403Forbidden, password: "password" key missing, token: nginx:1.25.3, token: system:serviceaccount:shop:web-1`,
			"A: down\nHasToken: timeout",
		},
	},
	"line of YAML with spaces in its value": {
		Matches: []string{"db:\n  password: «Zq8vLm 2xT»\n  user: app"},
		Ignores: []string{"failed:\n  token: has expired"},
	},
	"value on the lines below its name": {
		Matches: []string{"db:\n  password: |\n    «two»\n    «lines»\n  user: app", "password:\n  «Zq8vLm2xT»\nuser: app"},
		Ignores: []string{"password:\n  secretKeyRef:\n    name: db", "failed to get token:\n  permission denied"},
	},
	"XML element": {
		Matches: []string{"<Password>«a b»</Password><User>x</User>"},
		Ignores: []string{"pass <token> to the command"},
	},
	"Authorization header": {
		Matches: []string{"Authorization: token «0a1b2c3d»", "Authorization: Bearer «abc»", "map[Authorization:[Basic «dXNlcjpwYXNz»]]", `{"authorization":"«Zq8vLm2xT»"}`},
		Ignores: []string{"failed authorization: token expired", "authorization: bearer token is missing", "authorization: RBAC_DENIED"},
	},
	"bearer or basic credentials": {
		Matches: []string{"with bearer «sha256~AbC123xyz».", "sent Basic «dXNlcjpwYXNzd29yZA==»"},
		Ignores: []string{"invalid bearer token", `Bearer realm="https://auth.example.com/token",service="registry"`, "basic authentication failed"},
	},
	"signature of a request": {
		Matches: []string{"SignedHeaders=host, Signature=«0123456789abcdef0123456789abcdef»"},
		Ignores: []string{"Key=a, Signature=invalid"},
	},
	"cookie": {
		Matches: []string{"Cookie: lang=en; session=«0a1b2c3d4e» was refused"},
		Ignores: []string{"cannot read cookie: named cookie not present"},
	},
	"value right after its name": {
		Matches: []string{`invalid token "«Zq8vLm2xT»"`, "bad api_key\t«Zq8vLm2xT».", "password  =  «Zq8vLm2xT»", `wrong secret "«Zq8vLm2xT»" for client web`},
		Ignores: []string{
			`token "default-token-x7k2p" not found`, "token ServiceAccount/web, token 11111111-aaaa-4111-8111-11111111111b",
			`secret "0123456789abcdef0123456789abcdef" not found`,
		},
	},
	"value that a clause gives for its name": {
		Matches: []string{
			"the password is «Zq8vLm2xT».", "Incorrect API key provided: «Zq8vLm2xT».", `the password for user "app" was "«Zq8vLm2xT»"`,
			`DB_PASSWORD is set to "«Zq8vLm2xT»", which is too short`,
		},
		Ignores: []string{"the token has expired, and the cluster is Zq8vLm2xT", "the token's request id is Zq8vLm2xT", "the token is PERMISSION_DENIED"},
	},
	"value after its name and its owner": {
		Matches: []string{"wrong password for user app: «Zq8vLm2xT»"},
		Ignores: []string{"failed to get token for tenant shop: AADSTS7000215: Invalid client secret"},
	},
	"value that a parser quotes": {
		Matches: []string{
			`invalid value "«two words»" for flag -password: too short`, `invalid argument "«abc»" for "-t, --token" flag`,
			"Value '«abc»' at 'masterUserPassword' failed to satisfy constraint", `key "password" has value "«Zq8vLm2xT»"`,
			`cannot read DB_PASSWORD: strconv.Atoi: parsing "«Zq8vLm2xT»": invalid syntax`, `{"ParameterKey":"DBPassword","ParameterValue":"«Zq8vLm2xT»"}`,
		},
		Ignores: []string{
			`invalid value "5x" for flag -token-ttl`, "no value given for password", `bad token; zone has value "Zq8vLm2xT"`,
			`[{"name":"TOKEN","valueFrom":{}},{"name":"ZONE","value":"Zq8vLm2xT"}]`,
		},
	},
	"value before its name": {
		Matches: []string{`"«Zq8vLm2xT»" is not a valid API key`, "cannot use «Zq8vLm2xT» as the token: too short", `got '«Zq8v!Lm»' in field clientSecret`},
		Ignores: []string{`cannot use "db-login-2" as password`, "waited 30s for token", `pod "Zq8vLm2xT" for secret db is gone`},
	},
	"header that Go's HTTP client refuses": {
		Matches: []string{
			`net/http: invalid header field value "«abc»\n" for key X-Auth-Key`, `invalid HTTP header value "«x Zq8vLm2xT»\r\n" for header "x-shop"`,
			`invalid header field name "«Zq8vLm2xT» "`,
		},
		Ignores: []string{`invalid header field value "application/json\n" for key Accept`, `invalid header field value for "Authorization"`},
	},
	"value that validation refused": {
		Matches: []string{
			`spec.password: Invalid value: "«abc»": too short`, `spec.tokens[1]: Duplicate value: "«abc»"`, `spec.password.value: Invalid value: «1234»: not a string`,
			`Secret "db" is invalid: [data[url]: Invalid value: "«abc»": no URL, data.b: Invalid value: []byte{«0x61, 0x62»}: too short]`,
			`spec.credentials: Invalid value: "«Zq8vLm2xT»": too short`, `spec.containers[0].env[2].value: Invalid value: "«Zq8vLm2xT»": may not be set`,
		},
		Ignores: []string{
			`spec.passwordSecret: Invalid value: "A_b": not a name`, `ConfigMap "db" is invalid: data[mode]: Invalid value: "fast": no`,
			`Secret "db" is invalid: data[my key]: Invalid value: "my key": not a key`, `spec.password: Invalid value: "string": must be longer`,
			`spec.volumeID: Invalid value: "0123456789abcdef0123456789abcdef": no`,
		},
	},
	"long flag": {
		Matches: []string{
			"exec psql --password «letmein» --host db",
			`exec ["psql" "--password" "«a b»"] failed`,
			`[]string{"--client-secret", "«abc»"} and ["--token","«abc»"]`,
			"[keytool -storepass «changeit»]: exit status 1",
			"7: robot (5 bytes) 8: --password (10 bytes) 9: «two words» (9 bytes) ERROR: exit status 1",
			"ARGS:\n  8: --password (10 bytes)\n  9: «letmein» (7 bytes)\n\nERROR:",
			"args:\n- --password\n- «two words»\n- --host", `"args:\n- --token\n- «abc»"`, "helm\n--password\n«letmein»\nshop",
			"[helm, --password, «letmein», shop]", "+ helm '--password' '«a b»'", `a1="--password" a2="«abc»"`, "[8] --token [9] «abc»",
			"Arg[3] = --token; Arg[4] = «abc»", "helm|--password|«abc»", `{"1":"--password","2":"«abc»"}`, "helm --password \\\n  «abc»",
			"8\t--password\n9\t«abc»", "108: --password (len 10) 109: «abc» (len 3)", "arg: --password arg: «abc»",
			"<arg>--password</arg><arg>«a b»</arg>", "psql --password «1234»: exit status 1",
		},
		Ignores: []string{
			"--token is required", "set --password or --token.", "--password --host db", "--secret web-tls", "--token /run/secrets/token", "--token <token>",
			"unknown flag: --password\nUsage: helm", "missing --password, giving up", "option '--token' conflicts with a file", "flags:\n- --password\n- --host\n",
			"1: --secret (8 bytes) 2: web-tls (7 bytes)", "[helm --password] failed", "set --password; giving up",
		},
	},
	"long flag with its value in one quoted argument": {
		Matches: []string{`["psql" "--password=«a b»" "shop"]`},
		Ignores: []string{`["psql" "--password=" "shop"]`},
	},
	"-a of redis-cli": {
		Matches: []string{"could not execute [redis-cli --cluster create web-0:6379 -a «letmein»]: exit code 1"},
		Ignores: []string{"redis-cli ping && ls -a shop"},
	},
	"-p of login": {
		Matches: []string{`exec ["docker" "login" "-u" "me" "-p" "«a b»"] failed`, "0: docker 1: login 2: -p 3: «abc» 4: shop", "- docker\n- login\n- -p\n- «abc»"},
		Ignores: []string{"docker run -p 80:80 web; mongosh --eval x; mkdir -p data"},
	},
	"-P of sqlcmd": {
		Matches: []string{"ipmitool -H bmc -U root -P «calvin» power on"},
		Ignores: []string{"ipmitool -p 623 power on"},
	},
	"-w of ldapsearch": {
		Matches: []string{"ldapsearch -D cn=admin -w «letmein» failed"},
		Ignores: []string{"kubectl get pods -w shop"},
	},
	"password joined to -p": {
		Matches: []string{"mysql -uroot -p«letmein» -e 'select 1'", `["mysqldump" "-p«a b»" "shop"]`, "mysql -p'«a b»'"},
		Ignores: []string{"mysql -P3306 -p shop", "find /var/lib/mysql/data -print"},
	},
	"user and password in one flag": {
		Matches: []string{"curl -u admin:«letmein» https://h", `["etcdctl" "--user=root:«abc»" "get"]`, "curl --user 'admin:«a b»' https://h"},
		Ignores: []string{"docker run -u 1000:1000 web", "curl -u admin https://h"},
	},
	"argument in a fixed place": {
		Matches: []string{
			"sshpass -p «letmein» ssh -p 22 db", "htpasswd -nbB me «letmein»", "htpasswd -b -c users me «letmein»", "rabbitmqctl add_user app «letmein»: exit 1", "CONFIG SET requirepass «letmein»",
			`exec ["rabbitmqctl" "add_user" "app" "«let me in»"]: exit 1`, `["mc" "alias" "set" "m" "http://m" "admin" "«letmein»"]`,
			`["vault" "login" "«letmein»"]`, `["redis-cli" "CONFIG" "SET" "requirepass" "«letmein»"]`,
			`["htpasswd","-nbB","me","«letmein»","x"]`, `"[\"vault\", \"operator\", \"unseal\", \"«letmein»\"]"`,
		},
		Ignores: []string{
			`["CONFIG" "GET" "requirepass"]: EOF`, `"vault login" returns 2`, `["vault" "login" "-method=ldap"]`,
			"vault login failed: sealed", "vault login -method=ldap", "requirepass is not set",
		},
	},
	"literal of a Secret, or of OpenSSL": {
		Matches: []string{"kubectl create secret generic db --from-literal=dsn=«abc»", "openssl pkcs12 -passin pass:«abc» -in a.p12"},
		Ignores: []string{"kubectl create configmap web --from-literal=mode=fast"},
	},
	"Redis AUTH": {
		Matches: []string{"AUTH default «Zq8vLm2xT»: WRONGPASS"},
		Ignores: []string{"ERR AUTH <password> called without any password configured"},
	},
	"Redis ACL": {
		Matches: []string{"ACL SETUSER app on >«letmein» ~* +@all: ERR syntax error"},
		Ignores: []string{"ACL SETUSER app on nopass"},
	},
	"generated value of --key": {
		Matches: []string{"[rbd map disk --id admin --key=«AQZq8vLm2xTw==»]: exit status 1"},
		Ignores: []string{"etcdctl --key /etc/etcd/Client1.key, --key=tls.key"},
	},
	"SQL": {
		Matches: []string{
			`exec CREATE ROLE "backup" WITH LOGIN ENCRYPTED PASSWORD '«it''s»': permission denied`,
			"exec create user app identified by '«a b»': connection reset",
			"ALTER USER 'app'@'%' IDENTIFIED WITH caching_sha2_password BY '«abc»' failed",
			"SET PASSWORD FOR 'app'@'%' = PASSWORD('«abc»')",
			"CREATE USER app IDENTIFIED BY «tiger»: ORA-01031",
		},
		Ignores: []string{"the node identified by 'web-1' is gone", "no password 'db-login' in the store", "secret 'db' has no key 'password'", "ALTER ROLE app PASSWORD $1"},
	},
	"part of a password, quoted by an SQL parser": {
		Matches: []string{`ALTER ROLE app PASSWORD '«ab'cd»': syntax error at or near "«cd»"`},
		Ignores: []string{`ALTER ROLE app WITH LOGN: syntax error at or near "LOGN"`},
	},
	"data of a Secret, with quoted keys": {
		Matches: []string{
			`{"apiVersion":"v1","data":{"a":"«YQ==»","b":"«Yg==»"},"kind":"Secret"}`,
			`cannot patch "db" with kind Secret: Invalid value: "{\"data\":{\"y_key\":\"«YQ==»\"},\"type\":\"Opaque\"}": illegal base64 data`,
			`{"stringData":{"config":"«{\"a\":\"}\"}»"},"metadata":{"name":"db"}}`,
			`Object: &{map["data":map["a":"«YQ==»" "b":"«Yg==»"] "kind":"Secret"]}`,
			`Secret "db" is invalid: data: Invalid value: {"a":"«YQ==»"}: field is immutable`,
			`v1.Secret{Data:map[string][]uint8{"a":[]uint8{«0x61, 0x62»}}, Type:"Opaque"}`,
			`{"stringData":{"pin":«40817263»,"rate":«-1.5e3»,"on":«true»,"gone":null,"a":"«b»"},"kind":"Secret"}`,
			`{"stringData":{"a":"«b»","nested":«{"list":[1,["}"]]},"c":"d"»},"replicas":3}`,
			`Secret db in ...ngData":{"a":"«b»","pin":«4081»... (cut off): refused by "x": 403`,
			`patch Secret db: [{"op":"add","path":"/data","value":{"a":"«YQ==»"}}]`,
		},
		Ignores: []string{`{"data":{"mode":"fast"},"kind":"ConfigMap","metadata":{"name":"secret-settings"}}`, `{"data":{"id":"1"}}`, `Secret {"metadata":{"name":"db"}}`},
	},
	"strings in an answer about a Secret": {
		Matches: []string{`read secret db: response {"data":{"lease":{"ttl":60},"dsn":"«abc»","message":"expired"}}`},
		Ignores: []string{`read user: response {"data":{"id":"1"}}`},
	},
	"data of a Secret, as a Go map or a flow mapping": {
		Matches: []string{
			"map[apiVersion:v1 data:map[a:«YQ==» b:«Yg==»] kind:Secret metadata:map[name:db]]",
			"map[stringData:map[a:«two words»]]: refused",
			"stringData: {pin: «4081», b: «abc»}: refused",
			"map[stringData:map[a:«[x y]» pin:«4081»]]: refused",
			"&Secret{Data:map[string][]byte{a: «[97 98]»,b: «[99]»,},Type:Opaque,}",
		},
		Ignores: []string{"map[data:map[mode:fast] kind:ConfigMap]"},
	},
	"data of a Secret, as YAML": {
		Matches: []string{"- data:\n    a: «YQ==»\n    b: «Yg==»\n  kind: Secret"},
		Ignores: []string{"data:\n  mode: fast\nkind: ConfigMap"},
	},
	"one value of a Secret, in a JSON patch or refused by server-side apply": {
		Matches: []string{
			`patch Secret db: [{"op":"add","path":"/data/dsn","value":"«YQ==»"}]`,
			`[{"op":"add","path":"/stringData/pin","value":«4081»},{"op":"add","path":"/stringData/pins","value":«[1,2]»}]: refused`,
			"failed to create typed patch object (shop/db; /v1, Kind=Secret): .stringData.pin: expected string, got &value.valueUnstructured{Value:«4081»}",
			`Kind=Secret): .data.a: expected string, got &value.valueUnstructured{Value:«[]interface {}{"x"}»}: refused`,
		},
		Ignores: []string{
			`patch ConfigMap db: [{"op":"add","path":"/data/mode","value":"fast"}]`,
			"(shop/db; /v1, Kind=ConfigMap): .data.port: expected string, got &value.valueUnstructured{Value:80}",
		},
	},
	"excerpt of a Secret, in a decoder's error": {
		Matches: []string{
			`v1.Secret.StringData: ReadString: error found in #10 byte of ...|«B_LOGIN":4081726»|..., ` +
				`bigger context ...|«of a value"»,"DB_LOGIN":«40817263»},"type":«"Opa»|...: refused`,
			`error found in #10 byte of ...|«GIN":4081»|..., bigger context ...|«c"»,"LOGIN":«4081»},"kind":«"Secret"»|...`,
			`v1.Secret.Data: illegal base64 data, error found in #10 byte of ...|«hunter2"»},"kind":|...`,
		},
		Ignores: []string{`v1.ConfigMap.Data: error found in #10 byte of ...|{"port":80}}|..., bigger context ...|"data":{"port":80}}|...`},
	},
	"bytes in a map without its field's name": {
		Matches: []string{"{{db shop} <nil> map[a:[«90 113 56 118 76 109 50 120»]] map[] Opaque}"},
		Ignores: []string{"map[ports:[80 443]]"},
	},
	"environment variable, name first": {
		Matches: []string{
			`{"env":[{"name":"DB_PASSWORD","value":"«abc»"},{"name":"MODE","value":"fast"}]}: field is immutable`,
			`"[{\"name\":\"API_KEY\",\"value\":\"«abc»\"}]"`,
			"[map[name:JWT_SECRET value:«abc»] map[name:MODE value:fast]]",
			`core.EnvVar{Name:"PASSWORD_ADMIN", Value:"«abc»", ValueFrom:(*core.EnvVarSource)(nil)}`,
			"EnvVar{Name:TOKEN,Value:«abc»,ValueFrom:nil,}",
			"- name: DB_PASS\n  value: «abc»",
			`<add key="Password" value="«abc»" />`,
		},
		Ignores: []string{`{"name":"PASSWORD_FILE","value":"db"}`, `{"name":"TOKEN_TTL","value":"60"}`, "{Name:TOKEN Value: ValueFrom:nil}", "bad token value: too short"},
	},
	"environment variable, value first": {
		Matches: []string{`{"value":"«abc»","name":"DB_PASSWORD"}`, `{Value:"«abc»", Key:"password"}`, "- value: «abc»\n  name: API_TOKEN", "value=«abc» name=DB_PASSWORD"},
		Ignores: []string{`{"value":"fast","name":"MODE"}`, "- name: MODE\n  value: fast\n- name: DB_PASSWORD", `[{"value":"fast"},{"name":"TOKEN"}]`},
	},
	"environment variable, without field names": {
		Matches: []string{"[{MODE fast nil} {DB_PASSWORD «abc» nil}]"},
		Ignores: []string{"[{MODE fast nil}]"},
	},
	"PEM block": {
		Matches: []string{
			"key «-----BEGIN RSA PRIVATE KEY-----\nFAKE\n-----END RSA PRIVATE KEY-----» is weak",
			`key "«-----BEGIN PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\nFAKEFAKEFAKEFAKEFAKEFAKE\nab==\n-----END PRIVATE KEY-----»\n" is weak`,
			"key «-----BEGIN PRIVATE KEY----- MIIE FAKEFAKEFAKEFAKEFAKEFAKE»: no end",
		},
		Ignores: []string{
			"tls.crt must start with -----BEGIN CERTIFICATE----- but holds DER",
			"must start with -----BEGIN CERTIFICATE----- and end with -----END CERTIFICATE-----",
			"expected -----BEGIN PRIVATE KEY-----\nbut found nothing",
		},
	},
	"JSON web token": {
		Matches: []string{"token «eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln» expired"},
		Ignores: []string{"eyJ is how one starts", "file eyJa.txt"},
	},
	"AWS access key id": {
		Matches: []string{"id «AKIA" + "IOSFODNN7EXAMPLE» is unknown"},
		Ignores: []string{"ASIA-PACIFIC-REGION-NAME-1"},
	},
	"Azure client secret or registry password": {
		Matches: []string{"sent «abc8Q~" + "FAKEfakeFAKEfakeFAKEfakeFAKEfake» as the secret"},
		Ignores: []string{"abc8Q~1"},
	},
	"Terraform Cloud token": {
		Matches: []string{"«FAKEfakeFAKE00.atlasv1." + "FAKEfakeFAKEfakeFAKEfakeFAKEfake»"},
		Ignores: []string{"api.atlasv1.example.com"},
	},
	"older Vault token": {
		Matches: []string{"lookup of «s." + "Xk29fLq7Zr4Tb8WnXk29fLq7» failed"},
		Ignores: []string{"in s.reconcileExternalService"},
	},
	"password hash": {
		Matches: []string{"admin:«$2y$10$FAKEfakeFAKEfakeFAKEfake» is malformed"},
		Ignores: []string{"a hash must start with $2a$ or $2y$"},
	},
})

// withTokens adds, for each prefix of each issuer, a token that is just long enough.
func withTokens(all scantest.Examples) scantest.Examples {
	shortest := map[string]int{
		"PEM block in base64":     30,
		"GitHub":                  16,
		"GitLab":                  16,
		"Slack":                   16,
		"Google":                  16,
		"Vault":                   20,
		"OpenShift":               40,
		"clouds":                  20,
		"registries":              20,
		"monitoring":              20,
		"build and secret stores": 20,
		"payments and mail":       16,
		"models":                  20,
	}
	for _, r := range tokenRules {
		length, isPrefixed := shortest[strings.TrimPrefix(r.Name, "token: ")]
		if !isPrefixed {
			continue
		}
		e := all[r.Name]
		for _, prefix := range r.Cues {
			e.Matches = append(e.Matches, "sent «"+prefix+strings.Repeat("Fa0kE1", 1+length/6)+"».")
			e.Ignores = append(e.Ignores, "it starts with "+prefix+"...", prefix+"shop-worker-7d9f8b6c5d-x7k2p")
		}
		all[r.Name] = e
	}
	return all
}
