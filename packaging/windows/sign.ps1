# Signs the files that match a pattern. CERTIFICATE is a .pfx in base64, and PASSWORD opens it.
param([Parameter(Mandatory)] [string] $Pattern)
$ErrorActionPreference = "Stop"

$bytes = [Convert]::FromBase64String($env:CERTIFICATE)
$certificate = [Security.Cryptography.X509Certificates.X509Certificate2]::new($bytes, $env:PASSWORD)
foreach ($file in Get-Item $Pattern) {
    $signature = Set-AuthenticodeSignature -FilePath $file.FullName -Certificate $certificate `
        -HashAlgorithm SHA256 -TimestampServer "http://timestamp.digicert.com"
    if ($signature.Status -ne "Valid") { throw "$file was not signed: $($signature.StatusMessage)" }
}
