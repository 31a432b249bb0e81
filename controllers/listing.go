package controllers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

// pageSize is small because each item may bring 256 KiB of annotations.
const pageSize = 100

// newInformer lists metadata a page at a time, and trims each page. Where the API server cannot stream
// a list, an informer would get it in one piece, with the copies of every Secret that was applied client-side.
func newInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	if _, isMetadata := kind.(*metav1.PartialObjectMetadata); isMetadata {
		whole := toolscache.ToListerWatcherWithContext(source)
		source = &toolscache.ListWatch{ListWithContextFunc: listTrimmed(whole), WatchFuncWithContext: whole.WatchWithContext}
	}
	return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
}

func listTrimmed(source toolscache.ListerWithContext) toolscache.ListWithContextFunc {
	pages := pager.ListPager{PageSize: pageSize, PageFn: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := source.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		return page, meta.EachListItem(page, func(item runtime.Object) error {
			_, err := trim(item)
			return err
		})
	}}
	return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// The server ignores the limit of a list that may be as old as it likes.
		options.ResourceVersion, options.ResourceVersionMatch, options.Limit = "", "", 0
		list, _, err := pages.List(ctx, options)
		return list, err
	}
}
