package transport

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// handshake lets a client skip initialize, as a smoke test with echo does.
type handshake struct{ needless bool }

// complete turns a bare call that comes before initialize into one of the
// protocol revision that has no handshake.
func (h *handshake) complete(message jsonrpc.Message) {
	request, ok := message.(*jsonrpc.Request)
	if h.needless || !ok || !request.IsCall() || request.Method == "ping" || request.Method == "server/discover" {
		return
	}
	params := fields(request.Params)
	meta := fields(params["_meta"])
	if h.needless = request.Method == "initialize" || meta[mcp.MetaKeyProtocolVersion] != nil; h.needless {
		return
	}
	meta[mcp.MetaKeyProtocolVersion], meta[mcp.MetaKeyClientCapabilities] = []byte(`"`+sessionlessRevision+`"`), []byte(`{}`)
	params["_meta"], _ = json.Marshal(meta) // Raw messages that have been parsed cannot fail.
	request.Params, _ = json.Marshal(params)
}

// fields returns a JSON object's fields, and none for any other value.
func fields(object json.RawMessage) map[string]json.RawMessage {
	var parsed map[string]json.RawMessage
	if json.Unmarshal(object, &parsed) != nil || parsed == nil {
		return map[string]json.RawMessage{}
	}
	return parsed
}
