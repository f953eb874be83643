package hdfs

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/user"
	"slices"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"
	krb "github.com/jcmturner/gokrb5/v8/client"
	krbconfig "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
)

// login fills in who the client is.
func (svc *service) login(opts *gohdfs.ClientOptions) (err error) {
	if opts.KerberosClient == nil {
		if opts.User = svc.conf.user; opts.User != "" {
			return nil
		}
		u, err := user.Current()
		if err != nil {
			return fmt.Errorf("set HADOOP_USER_NAME, since the user is unknown: %w", err)
		}
		opts.User = u.Username
		return nil
	}
	if opts.Token, err = svc.token(); err != nil || opts.Token != nil {
		return err
	}
	if opts.KerberosClient, err = kerberosClient(); err != nil {
		// Not wrapped: a missing cache must not pass for a missing HDFS file.
		return fmt.Errorf("the cluster needs a Kerberos ticket (run kinit): %v", err)
	}
	return nil
}

// token returns the container's delegation token for this name service, or nil.
func (svc *service) token() (*gohdfs.Token, error) {
	file := os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	if file == "" {
		return nil, nil
	}
	creds, err := gohdfs.LoadCredentialsFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading HADOOP_TOKEN_FILE_LOCATION: %v", err)
	}
	// A token names an HA service, or else a NameNode, by default by its IP address.
	names := append([]string{"ha-hdfs:" + svc.name}, svc.addresses...)
	for _, address := range svc.addresses {
		host, port, _ := net.SplitHostPort(address)
		ips, _ := net.DefaultResolver.LookupHost(svc.life, host) // dialling reports a failure
		for _, ip := range ips {
			names = append(names, net.JoinHostPort(ip, port))
		}
	}
	for _, token := range creds.Tokens {
		if token.Kind == gohdfs.HDFSDelegationTokenKind && slices.Contains(names, token.Service) {
			return token, nil
		}
	}
	return nil, nil
}

func kerberosClient() (*krb.Client, error) {
	name := cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	// A single letter before the colon is a drive.
	if kind, _, ok := strings.Cut(name, ":"); ok && len(kind) > 1 && kind != "FILE" {
		return nil, fmt.Errorf("KRB5CCNAME is %s, and only a FILE: cache can be read", name)
	}
	cache, err := credentials.LoadCCache(strings.TrimPrefix(name, "FILE:"))
	if err != nil {
		return nil, err
	}
	conf, err := krbconfig.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	return krb.NewFromCCache(cache, conf)
}
