package volatile

import (
	"strings"

	"github.com/condkit/condkit/internal/message/scan/scantest"
)

var examples = scantest.Examples{
	"date and time": {
		Matches: []string{
			"last tried at «2025-03-01T11:00:05.25+01:00»", "at «2025-03-01 10:00:00.1 +0100 CET m=+1.5» x", "«2025/03/01 10:00:00» failed",
			"Signature expired: «20250301T100000Z»", "at «03/01/2025 10:00:00 AM»",
		},
		Ignores: []string{"snapshot backup-2025-03-01T10:00:00Z not found", "API version 2025-03-01"},
	},
	"time with the month's name": {
		Matches: []string{"Date: «Sat, 01 Mar 2025 10:00:00 GMT»", "«Sat Mar  1 10:00:00 UTC 2025»: failed", "«Mar 01 10:00:00» node-1 kubelet"},
		Ignores: []string{"May 3 nodes go?"},
	},
	"time in a klog line": {
		Matches: []string{"E«0301 10:00:00.123456» failed"},
		Ignores: []string{"E0301 failed"},
	},
	"time of day": {
		Matches: []string{"at «09:59:59»: failed", "retry at «10:05», or «3:04PM»"},
		Ignores: []string{"mac 00:11:22:33:44:55", "ports 22:22", "192.0.2.10:53"},
	},
	"Unix time": {
		Matches: []string{"X-RateLimit-Reset: «1740823200»", "timestamp=«1740823200123»"},
		Ignores: []string{"needs 1740823200 bytes", "volume 1740823200"},
	},
	"duration": {
		Matches: []string{
			"waiting for nodes for «5m3s»", "last seen «5m» ago", "took «1.2s»", "stuck for «2 hours, 5 minutes».", "after «340 ms»", "still creating («1m30s»)",
			"try again after '«3600' seconds».", "expires in «29 days»", "context deadline «29.998s»",
		},
		Ignores: []string{
			"requested cpu 500m", "waiting for 500m CPU", "timeout must be 30s", "interval 1m0s is invalid", "pod web-5d is pending", "version v1.2h", "needs 5Mi",
		},
	},
	"seconds until a retry": {
		Matches: []string{"429, Retry-After: «30»", `{"retry_after": «1.5»}`},
		Ignores: []string{"retry after 3 attempts"},
	},
	"labelled request id": {
		Matches: []string{
			"status code: 400, request id: «11111111-1111-4111-8111-111111111111»",
			`{"requestId":"«abc»","code":"X"}`, "<RequestId>«1a»</RequestId>", "x-ms-correlation-request-id=«1a»", "(Request ID: «1a»; Proxy: null)",
			"The tracking id is '«1a»'.", "Opc request id: «1a/2B/3C». Retry", "Encoded authorization failure message: «-a1B_c-»", "cf-ray: «8a1b2c-AMS»",
		},
		Ignores: []string{"request id is missing", "no request id: connection refused", "pull request id 1234", "volume id: 1a", "spot instance request id sir-1a"},
	},
	"S3's second request id": {
		Matches: []string{"RequestID: «AAAA1111», HostID: «aa/11=», api error BucketNotEmpty"},
		Ignores: []string{"invalid host id node-1", "host id: 17 is down", "hostID=11111111-1111-4111-8111-111111111111", "host id: 0123456789abcdef0123456789abcdef"},
	},
	"request id after a word": {
		Matches: []string{`(request "«11111111-1111-4111-8111-111111111111»")`, `{"trace":"«0123456789abcdef»"}`, "error id: «01HV3K5X8ZQ9R2T4W6Y7B1C3D5»", "GET /operations/«11111111-1111-4111-8111-111111111111»: 500"},
		Ignores: []string{"request 3 failed", "ref 0123456789abcdef0123456789abcdef01234567 not found"},
	},
	"request id in brackets": {
		Matches: []string{
			"zone is not supported (unsupported_error, «0123456789abcdef»)",
			"internal server error («11111111-1111-4111-8111-111111111111»)",
			"create: [«0123456789abcdef0123456789abcdef»] quota exceeded",
		},
		Ignores: []string{
			"waiting for instance (11111111-1111-4111-8111-111111111111)",
			"Service shop/web (uid 11111111-1111-4111-8111-111111111111)",
			"pod web_shop(11111111-1111-4111-8111-111111111111)",
			"missing volumes: [0123456789abcdef, 1123456789abcdef]",
			"missing volumes: [0123456789abcdef]",
		},
	},
	"request id of OpenStack, Google Cloud, AWS X-Ray or Akamai": {
		Matches: []string{"(HTTP 409) («req-11111111-1111-4111-8111-111111111111»)", "«operation-1700000000000-5f» failed", "Reference #«18.1a2b.1700000000.3c»"},
		Ignores: []string{"req-1 and operation-2"},
	},
	"request id of GitHub": {
		Matches: []string{"rate limit exceeded («C0DE:1A2B3C:4D5E6F:7A8B9C:65F1A2B3»)"},
		Ignores: []string{"2001:0DB8:0000:0000:0000:0000:0000:0001"},
	},
	"Google's support code": {
		Matches: []string{"Internal error. Please try again. (Code: '«-1234567890123456789»')"},
		Ignores: []string{"(Code: '403')"},
	},
	"AWS session, named after the clock": {
		Matches: []string{"User: arn:aws:sts::000000000000:assumed-role/demo/«1700000000000000000» is not authorized"},
		Ignores: []string{"assumed-role/demo/i-0123456789abcdef0"},
	},
	"HTTP/2 stream": {
		Matches: []string{"stream error: stream ID «123»; INTERNAL_ERROR", "server sent GOAWAY and closed the connection; LastStreamID=«1999», ErrCode=NO_ERROR"},
		Ignores: []string{"stream ID 7 is not configured"},
	},
	"sandbox or process that a container runtime makes for each try": {
		Matches: []string{`failed to setup network for sandbox "«` + strings.Repeat("0123456789abcdef", 4) + `»": no IP addresses available`},
		Ignores: []string{`no quota for sandbox "web"`},
	},
	"upload to a registry": {
		Matches: []string{`Put "https://registry.example/v2/web/blobs/uploads/«11111111-1111-4111-8111-111111111111?_state=a1B%3D»&digest=x": EOF`},
		Ignores: []string{"POST /v2/web/blobs/uploads/: denied"},
	},
	"occurrence in a problem document": {
		Matches: []string{`{"title":"Conflict","instance":"«urn:uuid:11111111-1111-4111-8111-111111111111»"}`},
		Ignores: []string{`{"instance":"db-1","state":"down"}`},
	},
	"long run of digits or hex": {
		Matches: []string{
			"rejected, see acme:event:«3123456789012345678».", "internal error «0123456789ABCDEF0123»: try again", `{"ticket":"«0123456789abcdef01234567»"}`,
			"the request was refused: «0123456789abcdef»", "failed (txn_«0123456789abcdef»)",
		},
		Ignores: []string{
			"account 123456789012", "disk vol-0123456789abcdef0", "etcd member 0123456789abcdef is down", `{"zoneId":"0123456789abcdef0123456789abcdef"}`,
			"0123456789abcdef not found", "short of 10995116277760 bytes", "rolled out 0123456789abcdef0123456789abcdef01234567", "GET /v1/0123456789abcdef: 500",
			"sha256:0123456789abcdef", "0123456789abcdef.example.com",
		},
	},
	"source port": {
		Matches: []string{"read tcp 192.0.2.5:«51234»->192.0.2.9:443: reset", "read udp [2001:db8::5]:«9999»->[2001:db8::9]:53"},
		Ignores: []string{"dial tcp 192.0.2.9:443: refused", "scaling 3->4"},
	},
	"generated name": {
		Matches: []string{`pods "web-head-«x7k2p»" is forbidden`, "pod web-7d9f8b6c5d-«bcdfg»_shop", "job migrate-«x7k2p»-«b9d4f»."},
		Ignores: []string{"pod web-0, port web-https, db-pgsql, node-24567, disk-256gb", "version 1.2.3-b7c2d, image shop/web:main-b7c2d, version main-b7c2d", "image web:main-b7c2d on node worker-x7k2p"},
	},
	"temporary directory": {
		Matches: []string{
			"lstat /tmp/kustomization-«1234567890»/apps/web.yaml: no such file", `error when creating "/tmp/apply«123456789».yaml"`,
			"/tmp/tmp.«Ab3dEf9hIj»/a and /tmp/helm/chart-«123456789»/values.yaml",
		},
		Ignores: []string{"/tmp/web.yaml, /tmp/chart-1.2.3.tgz, /tmp/backup-20250301.sql, /data/backup-1234567890"},
	},
	"temporary file": {
		Matches: []string{"rename /data/index.tmp«123456789»: no space", "/etc/tls/..«2025_03_01_10_00_00.123456789»/tls.crt"},
		Ignores: []string{"/data/index.tmp1"},
	},
	"pointer": {
		Matches: []string{"EmptyDir:(*core.EmptyDirVolumeSource)(«0xc000a1b2c3»)", "&{«0x14000a1b2c3» 3}"},
		Ignores: []string{"error 0x80070005, flags 0x1f, disk 0x5000c500a1b2c3d4"},
	},
	"goroutine": {
		Matches: []string{"goroutine «412» [running]:"},
		Ignores: []string{"412 goroutines"},
	},
}
