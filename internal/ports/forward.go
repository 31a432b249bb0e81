package ports

import (
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"
)

const peerTimeout = 2 * time.Second

// forward passes a connection on to one of the peers, and closes it when both sides are done.
func forward(client *countedConn, bind string, peers []string, port uint16) {
	defer client.Close()
	// A connection from a peer has been passed on once already. Two replicas that each think that the
	// other serves would send it round for ever.
	if from, _, _ := net.SplitHostPort(client.RemoteAddr().String()); slices.Contains(peers, from) {
		return
	}
	dialer := net.Dialer{Timeout: peerTimeout, LocalAddr: &net.TCPAddr{IP: net.ParseIP(bind)}}
	for _, i := range rand.Perm(len(peers)) {
		conn, err := dialer.Dial("tcp", net.JoinHostPort(peers[i], strconv.Itoa(int(port))))
		if peer, isTCP := conn.(*net.TCPConn); err == nil && isTCP {
			splice(client.TCPConn, peer)
			return
		}
	}
}

func splice(client, peer *net.TCPConn) {
	defer peer.Close()
	var upload sync.WaitGroup
	upload.Go(func() {
		_, _ = io.Copy(peer, client) // Either end sees a failure as the end of the stream.
		_ = peer.CloseWrite()
	})
	_, _ = io.Copy(client, peer)
	// The server has the last word, so a client that never hangs up holds nothing.
	_ = client.CloseWrite()
	_ = client.SetReadDeadline(time.Now().Add(peerTimeout))
	upload.Wait()
}
