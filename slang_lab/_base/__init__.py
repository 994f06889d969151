"""What every layer may use: errors, argument checks, safe files, parallel work and progress."""
