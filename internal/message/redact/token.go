package redact

import (
	"regexp"
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// The parts of a PEM block, in which line ends may be escaped or folded into spaces.
const (
	pemBreak  = `(?:\n|\\+[nr])[ \t]*`
	pemSpace  = `(?:\s|\\+[nr])*`
	pemHeader = `(?:Proc-Type|DEK-Info|Version|Comment): (?:[^\s\\]| [a-z(v0-9])*`
	pemData   = `[A-Za-z0-9+/=]`
	pemEnd    = `-----END [A-Z0-9 ]+-----`
)

// tokenRules find secrets by their own shape.
// The shapes are those that their issuers use, as gitleaks and TruffleHog list them.
var tokenRules = []scan.Rule{
	{
		Name: "PEM block",
		Cues: []string{"-----BEGIN "},
		Pattern: `(-----BEGIN [A-Z0-9 ]+-----(?:(?:(?:` + pemBreak + `)+` + pemData + `+)+` + pemSpace + pemEnd +
			`|(?:` + pemSpace + `(?:` + pemHeader + `|` + pemData + `{20,}|MI` + pemData + `+))+` +
			`(?:(?:` + pemSpace + pemData + `+){0,2}` + pemSpace + pemEnd + `|` + pemBreak + pemData + `+$)?))`,
	},
	{
		Name:    "JSON web token",
		Cues:    []string{"eyJ"},
		Where:   scan.WordStart,
		Pattern: `(eyJ[\w-]{5,}=*(?:\.[\w-]+=*)+|eyJ[\w+/-]{80,}=*)`,
	},
	{
		Name:    "AWS access key id",
		Cues:    []string{"AKIA", "ASIA", "ABIA", "ACCA"},
		Where:   scan.WordStart,
		Pattern: `(A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16,})`,
	},
	{
		Name:    "Azure client secret or registry password",
		Cues:    []string{"0Q~", "+ACR"},
		Back:    func(c byte) bool { return scan.IsName(c) || scan.Among(c, "~+/") },
		Pattern: `([\w~.-]{3}\dQ~[\w~.-]{31,34}|[A-Za-z0-9+/]{42}\+ACR[A-Za-z0-9]{6})`,
	},
	{
		Name:    "Terraform Cloud token",
		Cues:    []string{".atlasv1."},
		Back:    scan.IsAlnum,
		Pattern: `(\w{14}\.atlasv1\.[\w=-]{30,})`,
	},
	{
		Name:    "older Vault token",
		Cues:    []string{" s.", `"s.`, "=s."},
		Pattern: `.(s\.[A-Za-z0-9]{24})\b`,
		Accept:  isRandom,
	},
	{
		Name:    "password hash",
		Cues:    []string{"$2a$", "$2b$", "$2y$", "$argon2", "$apr1$", "SCRAM-SHA-256$"},
		Pattern: `((?:\$2[aby]|\$argon2\w+|\$apr1|SCRAM-SHA-256)\$[\w$./+=,:]{20,}[\w./+=])`,
	},
	prefixed("PEM block in base64", 30, "LS0tLS1CRUdJTi"),
	prefixed("GitHub", 16, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
	prefixed("GitLab", 16, "glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "glagent-", "gloas-", "glsoat-", "glft-",
		"glimt-", "glffct-", "GR1348941"),
	prefixed("Slack", 16, "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xoxe.", "xapp-"),
	prefixed("Google", 16, "ya29.", "AIza", "GOCSPX-", "1//0"),
	prefixed("Vault", 20, "hvs.", "hvb.", "hvr."),
	prefixed("OpenShift", 40, "sha256~"),
	prefixed("clouds", 20, "dop_v1_", "doo_v1_", "dor_v1_", "LTAI", "ABSK", "HRKU-", "fo1_", "fm2_", "tskey-",
		"pscale_tkn_", "pscale_pw_", "pscale_oauth_", "sbp_", "nfp_", "dapi"),
	prefixed("registries", 20, "dckr_pat_", "dckr_oat_", "npm_", "pypi-AgE", "rubygems_", "AKCp", "cmVmdGtu", "CLOJARS_"),
	prefixed("monitoring", 20, "glsa_", "glc_", "sntrys_", "sntryu_", "dt0c01.", "NRAK-", "NRII-"),
	prefixed("build and secret stores", 20, "pul-", "dp.pt.", "dp.st.", "ops_eyJ", "AGE-SECRET-KEY-1", "bkua_",
		"CCIPAT_", "sgp_", "squ_", "sqp_", "PMAK-", "ATATT3", "ATCTT3", "lin_api_", "ntn_"),
	prefixed("payments and mail", 16, "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "shpat_", "shpca_",
		"shppa_", "shpss_", "sq0atp-", "sq0csp-", "SG.", "xkeysib-"),
	prefixed("models", 20, "sk-", "hf_", "gsk_", "xai-", "pplx-", "nvapi-", "r8_"),
}

// prefixed is the rule for tokens that are one of prefixes and at least so many generated characters.
func prefixed(issuer string, shortest int, prefixes ...string) scan.Rule {
	r := scan.Rule{Name: "token: " + issuer, Cues: prefixes, Where: scan.WordStart}
	var literals []string
	for _, prefix := range prefixes {
		literals = append(literals, regexp.QuoteMeta(prefix))
	}
	prefix := `(?:` + strings.Join(literals, "|") + `)`
	r.Pattern = `(` + prefix + `[\w+/=-]+(?:\.[\w-]{6,})*)`
	body := scan.Lazy(`^` + prefix + `(.*)`)
	r.Accept = func(m scan.Match) bool {
		token := body().FindStringSubmatch(m.Value)[1]
		if scan.Has(token, scan.IsUpper) {
			return len(token) >= shortest && !scan.Written(token)
		}
		token, _, _ = strings.Cut(token, "/")
		return len(token) >= shortest && !isLowerCaseName(token)
	}
	return r
}

// isLowerCaseName distinguishes an object's or a file's name that starts like a token from one.
func isLowerCaseName(s string) bool {
	return strings.ContainsAny(s, "-_.") && !scan.IsDigit(s[0]) && scan.Written(s)
}
