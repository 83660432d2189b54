package responses

import (
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/socket"
)

// socketProtocol follows ResponsesClientEvent and ResponsesServerEvent in the npm package openai 7.83.0.
var socketProtocol = &socket.Protocol{
	Role: socketRole,
	Lane: func(message payload.Value) string { return message.Get("stream_id").Str() },
}

func socketRole(message payload.Value) socket.Role {
	switch string(message.Get("type").Bytes()) {
	case "response.create":
		return socket.Request
	case "response.created":
		return socket.Start
	case "response.completed", "response.incomplete", "response.failed":
		return socket.End
	case "error":
		return socket.Error
	case "content_part_buffer.created", "content_part_buffer.appended", "content_part_buffer.deleted":
		return socket.Aside
	}
	return socket.Event
}
