"""Documents as people receive them: PDFs, scans, e-invoices, mails, Word files and web pages."""
