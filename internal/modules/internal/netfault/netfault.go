// Package netfault words failures of the network without their addresses. Those come from a
// connection string, which is usually a secret, and in a malformed one they may be parts of the password.
package netfault

import (
	"crypto/x509"
	"errors"
	"net"
)

// Cause returns the reason for err, such as "connection refused". Any other error stays as it is.
func Cause(err error) error {
	if lookup, found := errors.AsType[*net.DNSError](err); found {
		if lookup.IsNotFound {
			return errors.New("no such host")
		}
		return errors.New("the host's name could not be looked up")
	}
	if _, found := errors.AsType[x509.HostnameError](err); found {
		return errors.New("the server's certificate is for another host")
	}
	if address, found := errors.AsType[*net.AddrError](err); found {
		return errors.New(address.Err)
	}
	if operation, found := errors.AsType[*net.OpError](err); found {
		return Cause(operation.Err)
	}
	return err
}
