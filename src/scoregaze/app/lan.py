"""What serving other devices takes: this machine's address, and a certificate for it."""

import contextlib
import datetime
import ipaddress
from pathlib import Path

import ifaddr
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from scoregaze.errors import ScoregazeError
from scoregaze.io.outputs import replacing

VALID = datetime.timedelta(days=390)  # Apple's devices refuse much longer ones
RENEWED_BEFORE = datetime.timedelta(days=7)
HOME_NETWORKS = [ipaddress.ip_network(network) for network in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]


def own_address() -> str:
    """The likeliest of this machine's addresses on a private network."""
    own = [ipaddress.IPv4Address(one.ip) for adapter in ifaddr.get_adapters() for one in adapter.ips if one.is_IPv4]
    for network in HOME_NETWORKS:
        for address in own:
            if address in network:
                return str(address)
    raise ScoregazeError("--lan: this machine is on no private network; name its address with --address")


def certificate(folder: Path, address: str) -> Path:
    """A self-signed certificate with its key. It is kept, so that a phone asks about it only once."""
    path, now = folder / f"certificate-{address}.pem", datetime.datetime.now(datetime.UTC)
    with contextlib.suppress(OSError, ValueError):
        if x509.load_pem_x509_certificate(path.read_bytes()).not_valid_after_utc > now + RENEWED_BEFORE:
            return path
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "scoregaze")])
    start = now - datetime.timedelta(days=1)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), start, start + VALID)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    with replacing(path) as scratch:
        scratch.touch(mode=0o600)
        scratch.write_bytes(signed.public_bytes(pem) + secret)
    return path
