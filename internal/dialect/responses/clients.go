package responses

import "github.com/ssescope/ssescope/internal/assemble"

var clients = assemble.Clients{}
