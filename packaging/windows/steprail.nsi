; A per-user installer: no administrator, and /S for silence. installers.py defines
; VERSION, PAYLOAD (the bundle's folder), LIST (of its files), ICON and OUTPUT.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh

!define WINDOW "$INSTDIR\steprail-window.exe"
!define CLASSES "Software\Classes"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\Steprail"
!define IN_USE 5
!define INCOMPLETE 2

Name "Steprail"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Steprail"
InstallDirRegKey HKCU "${LISTING}" "InstallLocation"
BrandingText "Steprail ${VERSION}"
AllowSkipFiles off

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Your projects, models and preferences will be left where they are."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing.
!macro RefuseWhileRunning program
    ${If} ${FileExists} "$INSTDIR\${program}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${program}" a
        ${If} ${Errors}
            MessageBox MB_OK|MB_ICONSTOP "Close Steprail, then try again." /SD IDOK
            SetErrorLevel ${IN_USE}
            Abort
        ${EndIf}
        FileClose $0
    ${EndIf}
!macroend

; Deletes the files that the installed version listed as its own, and then its folders if they are
; empty. Nothing is deleted by folder or by pattern, so a project is safe wherever it was saved.
!macro RemoveInstalledFiles
    !insertmacro RefuseWhileRunning steprail.exe
    !insertmacro RefuseWhileRunning steprail-window.exe
    ClearErrors
    FileOpen $0 "$INSTDIR\installed-files.txt" r
    ${IfNot} ${Errors}
        ${Do}
            FileReadUTF16LE $0 $1
            ${IfThen} $1 == "" ${|} ${ExitDo} ${|}
            StrCpy $1 $1 -2
            Delete "$INSTDIR\$1"
            RMDir "$INSTDIR\$1"
        ${Loop}
        FileClose $0
        Delete "$INSTDIR\installed-files.txt"
    ${EndIf}
!macroend

!macro TakeFromKit name
    ${If} ${FileExists} "$EXEDIR\${name}"
    ${AndIf} "$EXEDIR" != "$INSTDIR"
        ClearErrors
        CopyFiles /SILENT "$EXEDIR\${name}" "$INSTDIR"
        ${If} ${Errors}
            MessageBox MB_OK|MB_ICONSTOP "The kit's ${name} could not be copied." /SD IDOK
            SetErrorLevel ${INCOMPLETE}
            Abort
        ${EndIf}
    ${EndIf}
!macroend

Section
    !insertmacro RemoveInstalledFiles
    SetOutPath "$INSTDIR"
    File "/oname=installed-files.txt" "${LIST}"
    File /r "${PAYLOAD}\*"
    WriteUninstaller "$INSTDIR\uninstall.exe"

    SetOutPath "$DOCUMENTS" ; The shortcut's working folder.
    CreateShortcut "$SMPROGRAMS\Steprail.lnk" "${WINDOW}"
    WriteRegStr HKCU "${CLASSES}\.steprail" "" "Steprail.Project"
    WriteRegStr HKCU "${CLASSES}\Steprail.Project" "" "Steprail project"
    WriteRegStr HKCU "${CLASSES}\Steprail.Project\DefaultIcon" "" "${WINDOW},0"
    WriteRegStr HKCU "${CLASSES}\Steprail.Project\shell\open\command" "" '"${WINDOW}" "%1"'
    ${RefreshShellIcons}

    WriteRegStr HKCU "${LISTING}" "DisplayName" "Steprail"
    WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${LISTING}" "DisplayIcon" "${WINDOW},0"
    WriteRegStr HKCU "${LISTING}" "InstallLocation" "$INSTDIR"
    WriteRegStr HKCU "${LISTING}" "UninstallString" '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${LISTING}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${LISTING}" "NoModify" 1
    WriteRegDWORD HKCU "${LISTING}" "NoRepair" 1

    !insertmacro TakeFromKit steprail-policy.toml
    !insertmacro TakeFromKit steprail-presets.toml
    ; A folder of that name in Downloads need not be Steprail's.
    ${If} ${FileExists} "$EXEDIR\components.cdx.json"
        !insertmacro TakeFromKit models
    ${EndIf}
SectionEnd

Section Uninstall
    !insertmacro RemoveInstalledFiles
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\Steprail.lnk"
    ReadRegStr $0 HKCU "${CLASSES}\.steprail" ""
    ${If} $0 == "Steprail.Project"
        DeleteRegKey HKCU "${CLASSES}\.steprail"
    ${EndIf}
    DeleteRegKey HKCU "${CLASSES}\Steprail.Project"
    DeleteRegKey HKCU "${LISTING}"
    ${RefreshShellIcons}
SectionEnd
