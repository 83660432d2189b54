package gemini

import "github.com/ssescope/ssescope/internal/request"

var requests = &request.Format{}
