package conversation

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
)

const (
	// minCachedPrompt is the fewest tokens that the large providers cache. A local server may cache fewer.
	minCachedPrompt = 1024
	// minCacheLoss is more than a cache loses anyway by keeping whole blocks.
	minCacheLoss = 256
)

// CacheMiss returns how many tokens a reply could have read from the cache, given the usage of the turn
// that it follows on the same server, and whether it read clearly fewer. An unknown count is no miss.
func CacheMiss(before *stream.Usage, now *stream.Stream) (cacheable float64, missed bool) {
	if before == nil || now.Usage == nil {
		return 0, false
	}
	cacheable = before.AllInput().Value
	if before.CacheOutsideInput { // only what the client marks is cached
		cacheable = before.Cached.Value + before.CacheWrite.Value
	}
	cacheable = min(cacheable, now.Usage.AllInput().Value)

	wasCached := before.Cached.Value > 0
	d := dialect.Named(now.Dialect)
	omitsZero := d != nil && !d.Usage.RequiresCounts
	isKnown := now.Usage.Cached.Sent || (omitsZero && wasCached)
	isLongEnough := cacheable >= minCachedPrompt || wasCached
	return cacheable, isKnown && isLongEnough && cacheable-now.Usage.Cached.Value >= minCacheLoss
}
