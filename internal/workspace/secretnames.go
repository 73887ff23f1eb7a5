package workspace

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The one list of secret names, in lower case.
var (
	secretNames = setOf(
		".netrc", "_netrc", ".authinfo", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".mylogin.cnf", ".htpasswd", ".git-credentials", ".gitcookies",
		".vault-token", ".dev.vars", ".envrc", ".s3cfg", ".boto", ".dockercfg", ".terraformrc", ".databrickscfg", ".sentryclirc", ".wakatime.cfg", ".msmtprc",
		".bash_history", ".zsh_history", ".python_history", ".node_repl_history", ".psql_history", ".mysql_history", "fish_history",
		".claude.json", ".mcp.json", "claude_desktop_config.json", "mcp_config.json", "oauth_creds.json", "mcp-oauth-tokens.json",
		".credentials.json", "credentials.json", "credentials.toml", "credentials.tfrc.json", "application_default_credentials.json",
		"secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "kubeconfig", "rclone.conf",
	)
	secretExtensions = setOf(".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".keychain-db", ".tfstate", ".kubeconfig", ".ovpn")
	secretPrefixes   = []string{".env.", ".env-", ".env_", ".envrc.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	secretFolders    = []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".oci", ".password-store", ".mozilla/firefox", ".local/share/keyrings",
		".config/gcloud", ".config/gh", ".config/glab-cli", ".config/github-copilot", ".config/doctl", ".config/op", ".config/sops",
	}
	secretPaths = []string{
		".git/config", ".docker/config.json", ".config/containers/auth.json", ".config/hub", ".config/git/credentials",
		".codex/auth.json", ".cursor/mcp.json", ".local/share/opencode/auth.json", ".cache/huggingface/token", ".huggingface/token", ".kaggle/kaggle.json",
		".cargo/credentials", ".gem/credentials", ".m2/settings.xml", ".gradle/gradle.properties", ".composer/auth.json", ".config/composer/auth.json",
		".config/pypoetry/auth.toml", ".fly/config.yml", ".config/netlify/config.json", ".config/stripe/config.toml", ".config/configstore/firebase-tools.json",
	}

	backupEndings = []string{"~", ".backup", ".bak", ".old", ".orig", ".save", ".swp"}
	publicEndings = []string{".example", ".sample", ".template", ".dist", ".pub", "cacert.pem"}
	// sourceExtensions mark code and prose, such as .env.d.ts or id_rsa_test.go.
	sourceExtensions = setOf(".go", ".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs", ".cjs", ".py", ".rb", ".rs", ".java", ".kt", ".c", ".h", ".cpp", ".cs", ".swift", ".md", ".rst")
)

func setOf(names ...string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// HasSecretName reports whether the file at this absolute path is named like a
// key or a store of credentials. See [Secrets] for the exceptions.
func HasSecretName(abs string) bool {
	name := normalize(filepath.Base(abs))
	for _, ending := range backupEndings {
		name = strings.TrimSuffix(name, ending)
	}
	extension := path.Ext(name)
	secret := secretNames[name] || secretExtensions[extension] ||
		!sourceExtensions[extension] && (hasAnyPrefix(name, secretPrefixes) || strings.Contains(name, ".tfstate.")) ||
		strings.HasPrefix(name, "client_secret") && extension == ".json"
	if !secret && strings.Contains(abs, string(filepath.Separator)+".") {
		slashed := normalize(abs)
		secret = holdsAny(slashed, secretFolders) || slices.ContainsFunc(secretPaths, func(tail string) bool { return strings.HasSuffix(slashed, "/"+tail) })
	}
	return secret && !slices.ContainsFunc(publicEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func hasAnyPrefix(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// holdsAny reports whether a slash-separated path leads through one of the folders.
func holdsAny(slashed string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains(slashed, "/"+folder+"/") })
}

// normalize maps the spellings that some file system takes for one name to one
// string: letter case everywhere; on Windows, trailing dots and spaces, and a
// stream after a colon.
func normalize(abs string) string {
	slashed := strings.ToLower(strings.ToUpper(filepath.ToSlash(abs)))
	if filepath.Separator == '/' {
		return slashed
	}
	parts := strings.Split(slashed, "/")
	for i, part := range parts {
		part, _, _ = strings.Cut(part, ":")
		parts[i] = strings.TrimRight(part, ". ")
	}
	return strings.Join(parts, "/")
}
