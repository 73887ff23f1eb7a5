package redact

import "strings"

var (
	secretKind = lazyRegexp(`(?m)^[+-]?[ \t]*kind: ["']?Secret["']?[ \t\r]*$`)
	// In yamlEntry, the groups are the indentation, the key and the value.
	yamlEntry = lazyRegexp(`^[+-]?( *)([\w.-]+):[ \t]*["']?([^\s"']*)`)
)

// findKubernetesSecrets adds the data of Secret manifests in YAML, where every
// value is a credential whatever its name is.
func (s *scanner) findKubernetesSecrets() {
	if !strings.Contains(s.text, "kind: ") {
		return
	}
	const divider = "\n---"
	offset := 0
	for document := range strings.SplitSeq(s.text, divider) {
		if strings.Contains(document, "Secret") && secretKind().MatchString(document) {
			s.addSecretData(offset, document)
		}
		offset += len(document) + len(divider)
	}
}

func (s *scanner) addSecretData(offset int, document string) {
	dataIndent, h := 0, noHint // of the block that the line is in
	for line := range strings.Lines(document) {
		if at := yamlEntry().FindStringSubmatchIndex(line); at != nil {
			indent, key, value := at[3]-at[2], line[at[4]:at[5]], line[at[6]:at[7]]
			switch {
			case h != noHint && indent > dataIndent:
				if isCredential(value, h) {
					s.add(offset+at[6], offset+at[7])
				}
			case key == "data":
				dataIndent, h = indent, strongHint
			case key == "stringData": // It often holds plain settings next to the credentials.
				dataIndent, h = indent, mediumHint
			default:
				h = noHint
			}
		}
		offset += len(line)
	}
}
